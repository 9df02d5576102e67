//! A sweep's points, all checked before the first is measured.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use framecast::Scheme;
use framecast_core::partition::{Brick, Partition};
use framecast_core::profile_data::ProfileData;
use framecast_core::slowest_brick::MIB;
use framecast_core::versioned::LIMIT_MIB;
use framecast_io::input;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use sha2::{Digest, Sha256};

use super::file::{Mode, Parsed, Render, Stall, SweepFile, Switches};
use super::point::Point;
use super::stalls::Source;
use crate::scene::Style;
use crate::transfer::Transfer;
use crate::volume::{Choices, RawOptions, Volume};

/// A point's file is named with five digits.
const MOST_POINTS: usize = 100_000;

/// What the ranks do before they composite.
pub enum Work {
    Render(Render, Box<Volume>, Box<Style>),
    Stall(Stall, Vec<Source>),
}

/// A sweep that can run.
pub struct Plan {
    pub file: SweepFile,
    pub work: Work,
    pub points: Vec<Point>,
    /// The file's content in a form that comments and spacing do not change.
    canonical: String,
}

fn render_work(file: &SweepFile, render: &Render, folder: &Path) -> Result<Work> {
    let options = RawOptions {
        array: render.array.as_ref().map(|name| name.0.clone()),
        choices: Choices {
            time_step: render.time_step,
            channel: render.channel,
            level: render.level,
        },
        ..RawOptions::default()
    };
    let volume = Volume::open(&folder.join(&render.volume), &options)?;
    let name = render.transfer.as_deref().unwrap_or("default".as_ref());
    let preset = render.preset.as_ref().map(|preset| preset.0.as_str());
    let range = render.range.map(|range| range.0);
    let style = Style {
        transfer: Transfer::open(name, preset, folder)?.over_range(range)?,
        fill: render.fill.map(|fill| fill.0).unwrap_or_default(),
        zoom: render.zoom.unwrap_or(1.0),
        step: render.step.unwrap_or(1.0),
        pixel: file.pixel(),
        skips: !render.no_skip,
    };
    Ok(Work::Render(render.clone(), volume.into(), style.into()))
}

fn stall_work(stall: &Stall, folder: &Path) -> Result<Work> {
    let mut sources = Vec::new();
    for path in &stall.profiles {
        for file in input::files_in(&folder.join(path), "json")? {
            let profile = ProfileData::parse(&input::read_text(&file, LIMIT_MIB)?);
            let profile = profile.with_context(|| file.display().to_string())?;
            sources.push(Source::Profile(Box::new(profile)));
        }
    }
    sources.extend(stall.render_ms.iter().map(|load| Source::Load(load.0.clone())));
    ensure!(!sources.is_empty(), "[stall] has no times; give profiles or render_ms");
    ensure!(
        stall.render_ms.is_empty() || matches!(stall.mode, Mode::Histogram | Mode::Generated),
        "the mode {} needs each brick's own times; give profiles in place of render_ms",
        stall.mode.name()
    );
    Ok(Work::Stall(stall.clone(), sources))
}

/// The listed values, or `default` alone.
fn or_default<T, U>(listed: &[Parsed<T>], value: impl Fn(&T) -> U, default: U) -> Vec<U> {
    match listed {
        [] => vec![default],
        _ => listed.iter().map(|item| value(&item.0)).collect(),
    }
}

fn points(file: &SweepFile, sources: usize) -> Result<Vec<Point>> {
    let sizes = or_default(&file.volumes, |size| Some(size.0), None);
    let schemes = or_default(&file.schemes, |scheme| *scheme, Scheme::default());
    let nodes = &file.nodes.0.0;
    let switches = |listed: &Option<Parsed<Switches>>, default: bool| {
        listed.as_ref().map_or(vec![default], |listed| listed.0.0.clone())
    };
    let sparse = switches(&file.sparse, false);
    let gather = switches(&file.gather, true);
    // Images change fastest and the volume slowest, so that bricks are loaded as seldom as can be.
    let lengths = [
        file.images.len(),
        schemes.len(),
        sparse.len(),
        gather.len(),
        nodes.len(),
        sizes.len(),
        sources,
    ];
    let grid = lengths.into_iter().fold(1, usize::saturating_mul);
    ensure!(grid > 0, "images is empty; list at least one, as in [\"1024x1024\"]");
    let count = file.sample.map_or(grid, usize::from);
    ensure!(
        count <= MOST_POINTS,
        "it has {count} points, and the limit is {MOST_POINTS}; split it, or set sample"
    );
    let point = |index: usize| {
        // The stalls draw from the streams below these.
        let mut random = ChaCha8Rng::seed_from_u64(file.seed);
        random.set_stream((MOST_POINTS + index) as u64);
        let mut rest = if file.sample.is_some() { random.random_range(0..grid) } else { index };
        let [image, scheme, is_sparse, gathers, count, size, source] = lengths.map(|length| {
            let digit = rest % length;
            rest /= length;
            digit
        });
        Point {
            index,
            image: file.images[image].0,
            size: sizes[size],
            ranks: nodes[count] * file.ranks_per_node(),
            scheme: schemes[scheme],
            sparse: sparse[is_sparse],
            gather: gather[gathers],
            source,
            hardware: file.testbed.map(|table| table.draw(&mut random)),
        }
    };
    Ok((0..count).map(point).collect())
}

/// One GPU's share of `volume` in MiB, when it is rescaled to `size` and split into `bricks`.
pub fn brick_mib(volume: &Volume, size: [u32; 3], bricks: u32) -> f64 {
    let bytes = Brick::whole(size).voxels() as f64 * volume.scalar.texel().bytes() as f64;
    bytes / f64::from(bricks) / MIB
}

impl Work {
    /// The points that `file` asks for of this work.
    pub fn points(&self, file: &SweepFile) -> Result<Vec<Point>> {
        let sources = match self {
            Self::Stall(Stall { magnify: None, .. }, sources) => sources.len(),
            _ => 1,
        };
        let mut points = points(file, sources)?;
        if let Self::Stall(Stall { magnify: Some(times), .. }, sources) = self {
            for point in &mut points {
                point.source = Source::smaller_by(times.get().into(), sources, point)?;
            }
        }
        let Some(largest_mib) = file.largest_brick_mib else { return Ok(points) };
        let Self::Render(render, volume, _) = self else {
            bail!("largest_brick_mib is for a sweep that renders; remove it");
        };
        points.retain(|point| {
            let size = point.size.unwrap_or(volume.grid.size);
            brick_mib(volume, size, point.ranks * render.gpus()) <= f64::from(largest_mib.get())
        });
        ensure!(!points.is_empty(), "largest_brick_mib leaves no point; raise it, or add nodes");
        Ok(points.into_iter().enumerate().map(|(index, point)| Point { index, ..point }).collect())
    }
}

impl Plan {
    /// Reads the sweep in `path`, whose own paths start from its folder.
    pub fn open(path: &Path) -> Result<Self> {
        Self::parse(&SweepFile::read(path)?, path)
    }

    /// The same for the `text` of that file.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        Self::new(text, &path.with_file_name("")).with_context(|| path.display().to_string())
    }

    fn new(text: &str, folder: &Path) -> Result<Self> {
        let (file, canonical) = SweepFile::parse(text)?;
        let work = match (&file.render, &file.stall) {
            (Some(render), None) => render_work(&file, render, folder)?,
            (None, Some(stall)) => stall_work(stall, folder)?,
            _ => bail!("it needs either a [render] or a [stall] table, and not both"),
        };
        let plan = Self { points: work.points(&file)?, file, work, canonical };
        plan.points.iter().try_for_each(|point| plan.check(point))?;
        Ok(plan)
    }

    fn hash(&self, describe: fn(&Volume) -> Result<String>) -> Result<String> {
        let mut hash = Sha256::new_with_prefix(&self.canonical);
        match &self.work {
            Work::Render(_, volume, style) => {
                hash.update(describe(volume)? + style.transfer.name())
            }
            Work::Stall(_, sources) => {
                for profile in sources.iter().filter_map(Source::profile) {
                    hash.update(serde_json::to_vec(profile)?);
                }
            }
        }
        Ok(format!("{:x}", hash.finalize()))
    }

    /// Differs between any two sweeps whose points must not be mixed. It reads the whole volume,
    /// so only one rank should ask.
    pub fn fingerprint(&self) -> Result<String> {
        self.hash(Volume::digest)
    }

    /// The fingerprint in a folder that knows its volume by the file's size and date.
    pub fn dated_fingerprint(&self) -> Result<String> {
        self.hash(Volume::stamp)
    }

    fn check(&self, point: &Point) -> Result<()> {
        if self.file.testbed.is_none() {
            crate::picture::check_size(point.image)?;
        }
        let grid = match &self.work {
            Work::Render(_, volume, style) => {
                let grid = volume.grid.resized(point.size.unwrap_or(volume.grid.size));
                style.check(&grid).map(|()| grid)?
            }
            Work::Stall(stall, sources) => {
                let source = &sources[point.source];
                source.load(stall, point, &self.file)?;
                source.grid(point)
            }
        };
        Partition::new(grid.size, point.ranks)?;
        Ok(())
    }
}
