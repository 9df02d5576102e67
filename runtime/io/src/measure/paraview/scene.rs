//! What ParaView is to show, and what it says of that once it has opened it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use framecast::{Image, PixelFormat, Volume};
use framecast_core::orbit::{self, Camera, Vector};
use framecast_core::profile_data::Subject;
use framecast_core::renderer::PARAVIEW;
use framecast_core::statistics::rounded;
use serde::Deserialize;
use serde_json::{Value, json};

use super::pvbatch::Pvbatch;
use crate::error::Error;
use crate::measure::progress::Progress;
use crate::terminal::{note, printable, warn};

/// The first frames of a brick or a job compile shaders and upload the volume, and are not timed.
pub const WARM_UP: usize = 2;
/// VTK's ray caster samples twice in a voxel.
const STEP: f64 = 0.5;
/// Parts of the names of OpenGL's renderers that run on the CPU.
const SOFTWARE_DEVICES: [&str; 7] =
    ["llvmpipe", "softpipe", "swrast", "swr (", "swiftshader", "software", "mesa offscreen"];

/// What to show, and how large.
#[derive(clap::Args)]
pub struct SceneFlags {
    /// A file that ParaView opens, a .pvsm state, or a size such as 96x96x96 for ParaView's wavelet
    pub data: PathBuf,
    /// The window's size, as in 1920x1080 or 4k
    #[arg(long, value_name = "WxH")]
    pub image: Image,
    /// Frames in the orbit's two turns
    #[arg(long, default_value_t = orbit::FRAMES, value_parser = clap::value_parser!(u32).range(1..=65_535))]
    pub frames: u32,
    /// The folder to which a state's data files have moved
    #[arg(long, value_name = "FOLDER")]
    data_dir: Option<PathBuf>,
    /// Which of a state's views to time, as in RenderView2 [default: the first with a volume]
    #[arg(long, value_name = "NAME")]
    view: Option<String>,
}

fn absolute(path: &Path) -> Result<String> {
    let whole = std::path::absolute(path)?.into_os_string().into_string().ok();
    whole.with_context(|| format!("{}: ParaView needs a name in UTF-8; rename it", path.display()))
}

impl SceneFlags {
    /// What messages call the data.
    pub fn name(&self) -> String {
        self.data.display().to_string()
    }

    /// The data as the script takes it. It fails on what can be seen to be wrong without ParaView.
    pub fn checked_data(&self) -> Result<Value> {
        let name = printable(&self.name());
        let exists = self.data.metadata();
        if exists.is_ok()
            && self.data.extension().is_some_and(|end| end.eq_ignore_ascii_case("pvsm"))
        {
            let data_dir = self.data_dir.as_deref().map(absolute).transpose()?;
            let path = absolute(&self.data)?;
            return Ok(json!({"state": {"path": path, "data_dir": data_dir, "view": self.view}}));
        }
        let data = match (exists, name.parse::<Volume>()) {
            (Ok(_), _) => json!({"file": absolute(&self.data)?}),
            (Err(_), Ok(volume)) => {
                ensure!(!volume.size().contains(&1), "{name}: a wavelet needs 2 voxels a side");
                json!({"wavelet": volume.size()})
            }
            (Err(cause), Err(_)) => bail!(
                "{name}: {cause}; give a file that ParaView opens, a .pvsm state, or a size such \
                 as 96x96x96"
            ),
        };
        if self.data_dir.is_some() || self.view.is_some() {
            bail!(Error::Usage("--data-dir and --view are for a .pvsm state; leave them out"));
        }
        Ok(data)
    }

    /// Has `pvbatch` open the data: all of it, or in pieces for a profile of up to `most_bricks`.
    pub fn open(&self, pvbatch: &mut Pvbatch, most_bricks: Option<u32>) -> Result<Scene<'_>> {
        let request = json!({
            "data": self.checked_data()?,
            "image": [self.image.width(), self.image.height()],
            "view_angle": 2.0 * self.half_height().atan().to_degrees(),
            "most_bricks": most_bricks,
        });
        let shown = pvbatch.ask(&request, &mut Progress::new(1.0), 1.0, "opening the data")?;
        let scene = Scene { flags: self, shown };
        let Shown { device, array, size: [x, y, z], state, .. } = &scene.shown;
        ensure!(
            state.as_ref().is_none_or(|state| state.distance > 0.0),
            "{}: its camera is at the volume's middle, so it has no orbit; move it out",
            self.name()
        );
        note(printable(&format!(
            "timing {} on {device}: {x}x{y}x{z} voxels of {array}",
            scene.renderer()
        )));
        if scene.is_software_device() {
            warn(printable(&format!(
                "ParaView renders on {device}, a software device, so these times say nothing \
                 about a GPU; use its EGL build, or set DISPLAY to an X server on the GPU"
            )));
        }
        Ok(scene)
    }

    /// Half of what the orbit's camera sees from top to bottom, one unit in front of it.
    fn half_height(&self) -> f64 {
        let (width, height) = (self.image.width(), self.image.height());
        Camera::pixel_size([width, height]) * f64::from(height) / 2.0
    }
}

/// What a state brings of its own.
#[derive(Deserialize)]
struct State {
    digest: String,
    /// From its camera to the volume's middle.
    distance: f64,
    /// Half of what that camera sees from top to bottom, at that distance.
    half_height: f64,
}

/// The script's description of what it shows.
#[derive(Deserialize)]
pub struct Shown {
    version: String,
    pub device: String,
    array: String,
    /// As in `int16`.
    value_type: String,
    value_bytes: u32,
    pub size: [u32; 3],
    /// The volume's sides, as it is drawn.
    extent: Vector,
    /// The data files.
    pub files: Vec<PathBuf>,
    /// It changes when they do.
    pub stamp: String,
    state: Option<State>,
}

/// Data that ParaView has opened.
pub struct Scene<'f> {
    pub flags: &'f SceneFlags,
    pub shown: Shown,
}

impl Scene<'_> {
    pub fn renderer(&self) -> String {
        format!("{PARAVIEW} {}", self.shown.version)
    }

    fn is_software_device(&self) -> bool {
        let device = self.shown.device.to_lowercase();
        SOFTWARE_DEVICES.iter().any(|name| device.contains(name))
    }

    /// Fails if no pixel was filled, since such frames would pass any test.
    pub fn check_visible(&self, active_fraction: f64) -> Result<()> {
        ensure!(
            active_fraction > 0.0,
            "{}: ParaView drew nothing of it; show it there as a volume that can be seen, save \
             the state, and measure that",
            printable(&self.flags.name())
        );
        Ok(())
    }

    /// The data's name without its folder.
    pub fn data_name(&self) -> String {
        let data = &self.flags.data;
        data.file_name().unwrap_or(data.as_os_str()).display().to_string()
    }

    /// What a GPU holds for a voxel. VTK turns wider types into floats.
    pub fn voxel_bytes(&self) -> u32 {
        self.shown.value_bytes.clamp(1, 4)
    }

    /// The eye's offset from the volume's middle in one frame of the orbit, and which way is up.
    fn camera(&self, zoom: f64, frame: u32) -> (Vector, Vector) {
        let extent = self.shown.extent;
        let camera = Camera::on_orbit(extent, zoom, frame, self.flags.frames);
        (std::array::from_fn(|axis| camera.eye[axis] - extent[axis] / 2.0), camera.up)
    }

    /// The eye's distance from the volume's middle at zoom 1.
    fn standard_distance(&self) -> f64 {
        self.camera(1.0, 0).0.into_iter().fold(0.0, f64::hypot)
    }

    /// The orbit as the script takes it. A state keeps its distance and its angle of view.
    pub fn orbit(&self, is_interactive: bool) -> Value {
        let state = self.shown.state.as_ref();
        let zoom = state.map_or(1.0, |state| self.standard_distance() / state.distance);
        let cameras = (0..self.flags.frames).map(|frame| {
            let (offset, up) = self.camera(zoom, frame);
            json!({"offset": offset, "up": up})
        });
        json!({"cameras": Vec::from_iter(cameras), "warm_up": WARM_UP, "is_interactive": is_interactive})
    }

    /// The zoom at which the orbit's own camera would show the volume as large.
    fn zoom(&self) -> f64 {
        let standard = self.standard_distance() * self.flags.half_height();
        self.shown.state.as_ref().map_or(1.0, |state| rounded(standard / state.half_height))
    }

    /// What a profile of it is of.
    pub fn subject(&self) -> Subject {
        let Shown { device, array, value_type, size, extent, state, .. } = &self.shown;
        Subject {
            renderer: self.renderer(),
            device: device.clone(),
            software_device: self.is_software_device(),
            volume: self.data_name(),
            volume_size: Some(*size),
            spacing: std::array::from_fn(|axis| extent[axis] / f64::from(size[axis])),
            voxel_bytes: self.voxel_bytes(),
            voxel_type: Some(value_type.clone()),
            width: self.flags.image.width(),
            height: self.flags.image.height(),
            pixel_bytes: PixelFormat::Rgba8.bytes(),
            transfer: match state {
                Some(state) => format!("as saved ({}) for {array}", state.digest),
                None => format!("ParaView's default for {array}"),
            },
            zoom: self.zoom(),
            step: STEP,
            frames: self.flags.frames,
            ..Subject::default()
        }
    }
}
