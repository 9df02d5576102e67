//! Choosing devices, and bricks that pass a device's limits.

use framecast::internal::{orbit::Camera, partition::Brick};
use framecast::{Image, PixelFormat};
use framecast_render::gpu::devices::{DeviceInfo, choose};
use framecast_render::node::{Merge, Node, device_warnings};
use framecast_render::volume::{RawOptions, Volume, Voxels};
use framecast_render::{
    clock, picture::Picture, scene::Style, session, team::Team, timeline::Timeline,
};

/// A discrete GPU, a software device, another discrete GPU and an integrated one.
fn machine() -> Vec<DeviceInfo> {
    let device = |index: usize| DeviceInfo {
        index,
        name: format!("device {index}"),
        uuid: format!("0000000{index}-aaaa-bbbb-cccc-dddddddddddd"),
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
}

#[test]
fn a_brick_in_many_textures_looks_as_it_does_in_one() {
    let (team, whole) = (Team::alone().unwrap(), Brick::whole([64, 56, 48]));
    let volume = Volume::open("../fixtures/knot.nrrd".as_ref(), &RawOptions::default()).unwrap();
    let style = Style {
        transfer: "default".parse().unwrap(),
        zoom: 1.0,
        step: 1.0,
        pixel: PixelFormat::Rgba32f,
    };
    let mut voxels = Voxels::open(&volume, whole.size(), &whole).unwrap();
    let shading = session::shade(&team, &mut voxels, &whole, &style).unwrap();
    let mut node = Node::open(&team, &[], 1, Merge::Gpu, false).unwrap();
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
