//! Choosing devices, and bricks that pass a device's limits.

use framecast::{Image, PixelFormat};
use framecast_core::orbit::{Camera, Footprint};
use framecast_core::partition::Brick;
use framecast_render::gpu::devices::{DeviceInfo, choose};
use framecast_render::gpu::{Grant, strips};
use framecast_render::node::{Merge, Node, device_warnings};
use framecast_render::session::Session;
use framecast_render::transfer::Transfer;
use framecast_render::volume::{RawOptions, Volume, Voxels};
use framecast_render::{
    clock, communicator::Communicator, picture::Picture, scene::Style, session, timeline::Timeline,
};

/// A discrete GPU, a software device, another discrete GPU and an integrated one.
fn machine() -> Vec<DeviceInfo> {
    let device = |index: usize| DeviceInfo {
        index,
        name: format!("device {index}"),
        uuid: format!("0000000{index}-aaaa-bbbb-cccc-dddddddddddd"),
        vendor: 0x10de,
        pci_address: None,
        free_bytes: None,
        driver: String::new(),
        software: index == 1,
        discrete: index.is_multiple_of(2),
        memory_bytes: 1 << 30,
        image_side: 2048,
        timestamps: true,
    };
    (0..4).map(device).collect()
}

#[test]
fn ranks_take_the_real_gpus_in_turn_unless_devices_are_named() {
    let taken = |named: &[&str], place, gpus| {
        choose(
            &machine(),
            &named.iter().map(|name| name.to_string()).collect::<Vec<_>>(),
            &Grant::default(),
            place,
            gpus,
        )
    };
    assert_eq!([0, 1, 2].map(|place| taken(&[], place, 1).unwrap()[0]), [0, 2, 0]);
    assert_eq!(taken(&[], 0, 2).unwrap(), [0, 2]);
    assert_eq!(taken(&["1"], 1, 1).unwrap(), [1]);
    assert_eq!(taken(&["GPU-00000002-AAAA-bbbb-cccc-dddddddddddd", "0"], 0, 2).unwrap(), [2, 0]);
    assert!(taken(&["7"], 0, 1).unwrap_err().to_string().contains("0 (device 0)"));
}

/// Software, and then discrete GPUs of this vendor on these buses.
fn node_with(vendor: u32, buses: &[u8]) -> Vec<DeviceInfo> {
    let gpu = |(index, bus): (usize, &u8)| DeviceInfo {
        index,
        vendor,
        uuid: format!("{bus:02x}000000-aaaa-bbbb-cccc-dddddddddddd"),
        pci_address: Some(format!("0000:{bus:02x}:00.0")),
        ..machine()[0].clone()
    };
    let software = DeviceInfo { index: 0, ..machine()[1].clone() };
    [software].into_iter().chain((1..).zip(buses).map(gpu)).collect()
}

/// The devices of a node's first two ranks, on 64 cores and with `variables` in the environment.
fn granted(devices: &[DeviceInfo], variables: &str) -> Result<Vec<usize>, String> {
    let variable = |name: &str| {
        let mut pairs = variables.split_whitespace().filter_map(|pair| pair.split_once('='));
        pairs.find(|(key, _)| *key == name).map(|(_, value)| value.to_owned())
    };
    choose(devices, &[], &Grant::read(variable, 64), 0, 2).map_err(|error| error.to_string())
}

#[test]
fn a_job_takes_the_gpus_that_it_was_given_in_the_order_of_the_pci_bus() {
    // By bus, Vulkan's devices are 2, 4, 1 and 3.
    let buses = [0x81, 0x07, 0xc1, 0x41];
    for (vendor, variables, expected) in [
        (0x10de, "CUDA_VISIBLE_DEVICES=0", [2, 2]),
        (0x10de, "CUDA_VISIBLE_DEVICES=3,1 SLURM_JOB_GPUS=0,1,2,3", [3, 4]),
        (0x10de, "CUDA_VISIBLE_DEVICES=GPU-C1000000-aaaa-bbbb-cccc-dddddddddddd,GPU-07", [3, 2]),
        (0x10de, "SLURM_STEP_GPUS=2 SLURM_JOB_GPUS=1,2", [1, 1]),
        (0x10de, "SLURM_JOB_ID=7 SLURM_JOB_GPUS=1,2", [4, 1]),
        (0x10de, "SLURM_JOB_ID=7 SLURM_CPUS_ON_NODE=64", [1, 2]),
        (0x1002, "CUDA_VISIBLE_DEVICES= ROCR_VISIBLE_DEVICES=2,3 GPU_DEVICE_ORDINAL=2,3", [1, 3]),
        (0x1002, "ROCR_VISIBLE_DEVICES=2,3 HIP_VISIBLE_DEVICES=1", [3, 3]),
        (0x1002, "ROCR_VISIBLE_DEVICES=1,0 HIP_VISIBLE_DEVICES=1,0", [4, 2]),
        (0x1002, "GPU_DEVICE_ORDINAL=1", [4, 4]),
        (0x8086, "CUDA_VISIBLE_DEVICES=1", [4, 4]),
    ] {
        assert_eq!(
            granted(&node_with(vendor, &buses), variables).unwrap(),
            expected,
            "{variables}"
        );
    }
    // The same GPU under a second driver has no number of its own.
    assert_eq!(granted(&node_with(0x1002, &[7, 7, 9]), "ROCR_VISIBLE_DEVICES=1").unwrap(), [3, 3]);
}

#[test]
fn a_device_cgroup_has_left_only_the_jobs_gpus() {
    for variables in ["CUDA_VISIBLE_DEVICES=0,1", "CUDA_VISIBLE_DEVICES=1,2", "SLURM_JOB_GPUS=2,3"]
    {
        assert_eq!(granted(&node_with(0x10de, &[0x81, 0xc1]), variables).unwrap(), [1, 2]);
    }
}

#[test]
fn a_gpu_that_may_be_another_jobs_is_taken_only_by_name() {
    let devices = node_with(0x10de, &[0x07, 0x41]);
    for variables in [
        "CUDA_VISIBLE_DEVICES=",
        "CUDA_VISIBLE_DEVICES=NoDevFiles",
        "CUDA_VISIBLE_DEVICES=-1",
        "CUDA_VISIBLE_DEVICES=2",
        "CUDA_VISIBLE_DEVICES=GPU-ff,GPU-fe",
        "CUDA_VISIBLE_DEVICES=MIG-07000000-aaaa-bbbb-cccc-dddddddddddd",
        "SLURM_JOB_ID=7 SLURM_CPUS_ON_NODE=8",
    ] {
        assert!(granted(&devices, variables).unwrap_err().contains("--device"), "{variables}");
    }
    let nothing = Grant::read(|_| Some(String::new()), 64);
    assert_eq!(choose(&devices, &["2".to_owned()], &nothing, 0, 1).unwrap(), [2]);
    assert_eq!(granted(&devices[..1], "SLURM_JOB_ID=7 CUDA_VISIBLE_DEVICES=").unwrap(), [0, 0]);
}

#[test]
fn strips_cover_each_pixel_once_and_keep_to_their_limit() {
    let footprint = Footprint { x: 3..304, y: 5..42 };
    for most in [0, 64, 100, 559, 301 * 8, 301 * 20, 301 * 37, u32::MAX] {
        let mut covered = vec![0; 301 * 37];
        for strip in strips(&footprint, most, u32::MAX) {
            assert!(strip.x.len() * strip.y.len() <= most.max(64) as usize, "{most}: {strip:?}");
            for y in strip.y {
                strip.x.clone().for_each(|x| covered[((y - 5) * 301 + x - 3) as usize] += 1);
            }
        }
        assert!(covered.iter().all(|times| *times == 1), "{most}");
    }
    assert_eq!(strips(&footprint, 301 * 37, 37).count(), 1);
    assert!(strips(&footprint, u32::MAX, 20).all(|strip| strip.y.len() <= 20));
    assert_eq!(strips(&Footprint::default(), 100, 100).count(), 0);
}

#[test]
fn a_large_gpu_draws_a_full_hd_frame_of_a_large_brick_at_once() {
    let gpu = DeviceInfo { memory_bytes: 40 << 30, ..machine()[0].clone() };
    let image = Image::new(1920, 1080).unwrap();
    // The diagonal of 2048³ voxels.
    assert!(gpu.strip_pixels(image, PixelFormat::Rgba16f, 3548) >= 1920 * 1080);
    assert!(gpu.strip_pixels(image, PixelFormat::Rgba16f, 60_000) < 200_000);
}

#[test]
fn a_software_device_and_a_shared_one_are_warned_of() {
    let warnings = |hosts: [&str; 2], indices: [usize; 2]| {
        device_warnings(
            &hosts.map(String::from),
            &indices.map(|index| vec![machine()[index].clone()]),
        )
    };
    assert!(warnings(["a", "a"], [0, 2]).is_empty() && warnings(["a", "b"], [0, 0]).is_empty());
    assert!(warnings(["a", "a"], [2, 2])[0].contains("device 2 on a is shared"));
    assert!(warnings(["a", "b"], [0, 1])[0].contains("software"));
    let busy = DeviceInfo { free_bytes: Some(100 << 20), ..machine()[0].clone() };
    assert!(device_warnings(&["a".to_owned()], &[vec![busy]])[0].contains("100 of its 1024 MiB"));
}

#[test]
fn a_brick_in_many_textures_looks_as_it_does_in_one() {
    let (communicator, whole) = (Communicator::alone().unwrap(), Brick::whole([64, 56, 48]));
    let volume = Volume::open("../fixtures/knot.nrrd".as_ref(), &RawOptions::default()).unwrap();
    let style = Style {
        transfer: "default".parse().unwrap(),
        fill: Default::default(),
        zoom: 1.0,
        step: 1.0,
        pixel: PixelFormat::Rgba32f,
        skips: true,
    };
    let mut voxels = Voxels::open(&volume, whole.size(), &whole).unwrap();
    let levels = session::examine(&communicator, &mut voxels, &whole, &style).unwrap();
    let shading = session::shading(&voxels, &levels, &style);
    let mut node = Node::open(&communicator, &[], 1, Merge::Gpu, false).unwrap();
    let one = node.load(&voxels, whole, &shading).unwrap();
    node.gpus[0].info.image_side = 20;
    let many = node.load(&voxels, whole, &shading).unwrap();
    for (zoom, azimuth, elevation) in [(1.3, 20.0, 30.0), (1.3, 200.0, -40.0), (6.0, 100.0, 10.0)] {
        let camera = Camera::around(volume.grid.extent(), zoom, azimuth, elevation);
        let [a, b] = [&one, &many].map(|loaded| {
            let mut picture = Picture::new(Image::new(90, 70).unwrap(), style.pixel).unwrap();
            node.render(loaded, &camera, &mut picture, &mut Timeline::starting(clock::now()))
                .unwrap();
            picture
                .bytes()
                .as_chunks()
                .0
                .iter()
                .map(|b| f32::from_ne_bytes(*b))
                .collect::<Vec<f32>>()
        });
        assert!(a.iter().any(|channel| *channel > 0.5));
        assert!(a.iter().zip(&b).all(|(a, b)| (a - b).abs() <= 1.0 / 255.0));
    }
}

#[test]
fn rows_that_are_cut_for_the_watchdog_look_as_they_do_whole() {
    let communicator = Communicator::alone().unwrap();
    let volume = Volume::open("../fixtures/knot.nrrd".as_ref(), &RawOptions::default()).unwrap();
    let transfer = "fog".parse().unwrap();
    let style = Style {
        transfer,
        fill: Default::default(),
        zoom: 20.0,
        step: 0.01,
        pixel: PixelFormat::Rgba32f,
        skips: true,
    };
    let camera = Camera::around(volume.grid.extent(), style.zoom, 20.0, 30.0);
    // Rays of up to 9,766 samples: software draws 424 x 8 at a time, and a small GPU all at once.
    let [cut, whole] = [true, false].map(|software| {
        let mut node = Node::open(&communicator, &[], 1, Merge::Gpu, false).unwrap();
        node.gpus[0].info.software = software;
        let session =
            Session::load(&communicator, &node, &volume, volume.grid.size, &style).unwrap();
        let mut picture = Picture::new(Image::new(501, 11).unwrap(), style.pixel).unwrap();
        session.render(&camera, &mut picture, &mut Timeline::starting(clock::now())).unwrap();
        picture.bytes().to_vec()
    });
    assert!(cut == whole && whole.iter().any(|byte| *byte > 0));
}

#[test]
fn another_transfer_function_shows_what_the_first_one_skipped() {
    let communicator = Communicator::alone().unwrap();
    let volume = Volume::open("../fixtures/knot.nrrd".as_ref(), &RawOptions::default()).unwrap();
    let look = |range: &str| {
        let default: Transfer = "default".parse().unwrap();
        default.over_range(Some(range.parse().unwrap())).unwrap()
    };
    let style = |range: &str, skips: bool| Style {
        transfer: look(range),
        fill: Default::default(),
        zoom: 1.3,
        step: 1.0,
        pixel: PixelFormat::Rgba32f,
        skips,
    };
    let node = Node::open(&communicator, &[], 1, Merge::Gpu, false).unwrap();
    let whole = Brick::whole(volume.grid.size);
    let mut voxels = Voxels::open(&volume, whole.size(), &whole).unwrap();
    let levels =
        session::examine(&communicator, &mut voxels, &whole, &style("0:255", true)).unwrap();
    let shading =
        |range: &str, skips: bool| session::shading(&voxels, &levels, &style(range, skips));
    let camera = Camera::around(volume.grid.extent(), 1.3, 20.0, 30.0);
    let draw = |loaded, picture: &mut Picture| {
        node.render(loaded, &camera, picture, &mut Timeline::starting(clock::now())).unwrap();
        picture.bytes().to_vec()
    };
    let blank = || Picture::new(Image::new(90, 70).unwrap(), PixelFormat::Rgba32f).unwrap();
    let skipping = node.load(&voxels, whole, &shading("900:1000", true)).unwrap();
    let sampling = node.load(&voxels, whole, &shading("900:1000", false)).unwrap();
    let mut kept = blank();
    // The core, everything, nothing, and the space around the knot.
    for (range, shows) in
        [("150:255", true), ("-200:255", true), ("900:1000", false), ("9:0", true)]
    {
        node.shade(&skipping, &shading(range, true)).unwrap();
        node.shade(&sampling, &shading(range, false)).unwrap();
        let expected = draw(&sampling, &mut blank());
        assert!(draw(&skipping, &mut kept) == expected, "{range}");
        assert_eq!(expected.iter().any(|byte| *byte > 0), shows, "{range}");
    }
}
