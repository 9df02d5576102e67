//! What is drawn: against closed forms, and many ranks against one.

use framecast::Scheme;

use crate::launch::{Scratch, succeed};

/// Seven cameras outside the volume, and three inside it. The first of each has rays along faces.
const VIEWS: [(&str, u32); 2] = [("--zoom 1.4 --elevation 25", 7), ("--zoom 6", 3)];

fn views(scratch: &Scratch, ranks: u32, flags: &str) -> Vec<Vec<u8>> {
    let view = |(camera, frames): (&str, u32)| {
        scratch.run(
            ranks,
            &format!("render knot.nrrd {camera} --frames {frames} {flags} -o view.png"),
        );
        (0..frames)
            .map(|frame| scratch.picture(&format!("view-{frame:03}.png")))
            .collect::<Vec<_>>()
    };
    VIEWS.into_iter().flat_map(view).collect()
}

fn assert_alike(expected: &[Vec<u8>], found: &[Vec<u8>], tolerance: u8, case: &str) {
    for (view, (expected, found)) in expected.iter().zip(found).enumerate() {
        assert!(expected.iter().any(|channel| *channel > 100), "view {view} shows nothing");
        assert_eq!(expected.len(), found.len());
        let worst = expected.iter().zip(found).map(|(a, b)| a.abs_diff(*b)).max().unwrap();
        assert!(worst <= tolerance, "{case}, view {view}: off by {worst}/255");
    }
}

#[test]
fn every_scheme_on_any_number_of_ranks_gives_one_ranks_picture() {
    let scratch = Scratch::new();
    let expected = views(&scratch, 0, "--image 97x75");
    for ranks in [1, 2, 3, 5, 7, 8, 13] {
        for scheme in Scheme::ALL {
            let flags = format!("--image 97x75 --scheme {scheme}");
            assert_alike(
                &expected,
                &views(&scratch, ranks, &flags),
                2,
                &format!("{ranks} ranks, {flags}"),
            );
        }
    }
}

#[test]
#[ignore = "needs outside files: scripts/test FOLDER"]
fn with_shared_files_so_do_thirteen_ranks_on_real_scans_with_sharp_edges() {
    let (scratch, folder) = (Scratch::new(), std::env::var("FRAMECAST_SHARED").unwrap());
    for scan in ["aneurism", "neghip", "silicium"] {
        let header =
            std::fs::read_to_string(format!("{folder}/volumes/scans/{scan}.nhdr")).unwrap();
        scratch.write("knot.nrrd", header.replace("./", &format!("{folder}/volumes/scans/")));
        assert_alike(
            &views(&scratch, 0, "--image 256x256"),
            &views(&scratch, 13, "--image 256x256"),
            2,
            scan,
        );
    }
}

#[test]
fn sparse_images_in_every_format_give_exactly_the_dense_picture() {
    let scratch = Scratch::new();
    // Each half of this image is more than one message.
    let expected = views(&scratch, 0, "--image 421x333 --step 3");
    for (ranks, scheme, pixel, tolerance) in [
        (2, "naive", "rgba8", 2),
        (3, "binary-swap", "rgba32f", 2),
        (7, "2-3-swap", "rgba16f", 2),
        (5, "direct-send", "rgba16f", 2),
        // Each of a pixel's layers is rounded to a byte, and so is each blend.
        (10, "radix-k", "rgba8", 4),
    ] {
        let flags = format!("--image 421x333 --step 3 --scheme {scheme} --pixel {pixel}");
        let dense = views(&scratch, ranks, &flags);
        assert_alike(&expected, &dense, tolerance, &flags);
        assert_alike(&dense, &views(&scratch, ranks, &format!("{flags} --sparse")), 0, &flags);
    }
}

#[test]
fn skipping_empty_space_changes_no_pixel() {
    let scratch = Scratch::new();
    scratch.write("nearest.vp", "0\n0\n1\n0\n0\n1\n6 0 0 90 0 91 1\n2 0 1\n4 0 1 1 1\n");
    // So sharp a step needs a table in stretches.
    scratch.write("step.vp", "1\n0\n1\n0\n0\n1\n8 0 0 90.2 0 90.21 1 2e4 1\n2 0 1\n4 0 1 1 1\n");
    for (ranks, flags) in [
        (0, ""),
        (0, "--transfer nearest.vp"),
        (0, "--transfer step.vp"),
        (0, "--fill 0 --range=-300:255"),
        (0, "--range 200:20 --step 2.7"),
        (0, "--rescale 150x9x301 --step 0.3"),
        (5, "--gpus 2"),
    ] {
        let flags = format!("--image 97x75 --pixel rgba32f {flags}");
        let expected = views(&scratch, ranks, &format!("{flags} --no-skip"));
        assert_alike(&expected, &views(&scratch, ranks, &flags), 0, &flags);
    }
}

#[test]
fn what_a_device_writes_into_the_picture_is_what_the_cpu_would_copy_there() {
    let scratch = Scratch::new();
    // The knot crosses the first 2,048 pixels of a row, and each frame must clear the one before.
    let flags = "--image 4111x61 --gpus 2 --pixel rgba32f";
    let copied = views(&scratch, 0, &format!("{flags} --merge cpu"));
    assert_alike(&copied, &views(&scratch, 0, flags), 1, flags);
    // More rows than a device has workgroups along one axis.
    scratch
        .run(0, "render knot.nrrd --range=-100:255 --zoom 5 --step 8 --image 1x65536 -o tall.png");
    assert!(scratch.picture("tall.png").chunks(3).all(|pixel| pixel != [0; 3]));
}

#[test]
fn the_scheme_that_is_chosen_gives_the_same_picture_and_is_named() {
    let scratch = Scratch::new();
    let render = "render knot.nrrd --image 97x75 --sparse";
    scratch.run(0, &format!("{render} --scheme auto -o one.png"));
    let printed = scratch.run(3, &format!("{render} --scheme auto -o three.png"));
    let is_named = |scheme: &Scheme| printed.contains(&format!("compositing with {scheme},"));
    assert!(Scheme::ALL.iter().any(is_named), "{printed}");
    assert_alike(&[scratch.picture("one.png")], &[scratch.picture("three.png")], 2, "auto");
    let misspelt =
        scratch.command(0, &format!("{render} --scheme best -o a.png")).output().unwrap();
    assert!(String::from_utf8_lossy(&misspelt.stderr).contains("radix-k, or auto"));
}

#[test]
fn several_gpus_a_rank_give_one_gpus_picture() {
    let scratch = Scratch::new();
    let expected = views(&scratch, 0, "--image 97x75");
    for (ranks, flags) in [
        (0, "--gpus 2 --merge cpu"),
        (0, "--gpus 5 --merge gpu"),
        (3, "--gpus 2"),
        (2, "--gpus 3 --merge cpu"),
    ] {
        assert_alike(
            &expected,
            &views(&scratch, ranks, &format!("--image 97x75 {flags}")),
            2,
            flags,
        );
    }
}

#[test]
fn an_image_of_several_strips_has_no_seam() {
    let scratch = Scratch::new();
    // At 8 bytes a pixel the strips end at other rows than at 16, on any device.
    let [one, two] = ["rgba16f", "rgba32f"].map(|pixel| {
        scratch.run(
            0,
            &format!(
                "render knot.nrrd --image 1300x1000 --zoom 2.5 --step 8 --gpus 2 --pixel {pixel} -o big.png"
            ),
        );
        [scratch.picture("big.png")]
    });
    assert_alike(&one, &two, 1, "two strips");
}

#[test]
fn a_uniform_slab_has_the_opacity_of_the_closed_form() {
    let scratch = Scratch::new();
    scratch.write("slab_100x100x20_uint8.raw", [200; 200_000]);
    // Fog is white and absorbs 5% in each hundredth of the longest side, which is one voxel here.
    for (ranks, flags, voxels) in [
        (0, "", 20.0),
        (0, "--step 0.25", 20.0),
        (0, "--step 0.1 --azimuth 60", 40.0),
        (0, "--spacing 1x1x0.5", 10.0),
        (0, "--rescale 50x50x10", 20.0),
        (8, "--step 0.5", 20.0),
    ] {
        scratch.run(
            ranks,
            &format!(
                "render slab_100x100x20_uint8.raw --transfer fog --image 33x33 {flags} -o slab.png"
            ),
        );
        let picture = scratch.picture("slab.png");
        let (middle, expected) =
            (picture[picture.len() / 2], 255.0 * (1.0 - 0.95_f64.powf(voxels)));
        assert!((f64::from(middle) - expected).abs() <= 1.0, "{flags}: {middle}, not {expected}");
        assert_eq!(picture[0], 0, "the corner's ray misses the slab");
    }
}

#[test]
fn x_runs_right_and_y_up_and_what_is_not_a_number_is_empty() {
    let scratch = Scratch::new();
    let voxel = |index: u32| match (index % 8 >= 4, index / 8 % 8 >= 4) {
        (true, true) => 1.0,
        (false, false) => f32::NAN,
        _ => -3.0,
    };
    scratch.write(
        "corner_8x8x8_float32.raw",
        (0..512).map(voxel).flat_map(f32::to_le_bytes).collect::<Vec<u8>>(),
    );
    scratch.run(0, "render corner_8x8x8_float32.raw --transfer fog --image 40x40 -o corner.png");
    let picture = scratch.picture("corner.png");
    let lit = [(14, 14), (25, 14), (14, 25), (25, 25)].map(|(x, y)| picture[3 * (40 * y + x)] > 50);
    assert_eq!(lit, [false, true, false, false]);
}

#[test]
fn vulkans_validation_layers_report_nothing() {
    let scratch = Scratch::new();
    scratch.write("a_8x8x8_uint16.raw", [9; 1024]);
    scratch.write("a_8x8x8_float32.raw", [9; 2048]);
    scratch.write("nearest.vp", "0\n0\n1\n0\n0\n1\n6 0 0 1 0.1 1e6 1\n2 0 1\n4 0 1 1 1\n");
    for (ranks, arguments) in [
        (0, "render knot.nrrd --frames 3 --gpus 3 --metrics m.csv -o a.png"),
        (0, "render a_8x8x8_uint16.raw --pixel rgba8 --gpus 2 --merge cpu -o a.png"),
        (3, "render a_8x8x8_float32.raw --pixel rgba32f --zoom 6 -o a.png"),
        (0, "render a_8x8x8_uint16.raw --fill 2313 -o a.png"),
        (0, "render knot.nrrd --transfer nearest.vp -o a.png"),
        (0, "profile knot.nrrd --nodes 1..3 --frames 2 -o a.json"),
    ] {
        let printed =
            succeed(scratch.command(ranks, &format!("{arguments} --image 64x64")).envs([
                ("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"),
                ("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"),
                ("VK_LOADER_DEBUG", "layer"),
            ]));
        let loaded =
            |line: &str| line.contains("Insert") && line.contains("VK_LAYER_KHRONOS_validation");
        assert!(printed.lines().any(loaded), "the layer is not installed; run scripts/setup");
        let reports = [
            "VUID",
            "Validation Error",
            "Validation Warning",
            "Validation Performance",
            "SYNC-HAZARD",
        ];
        assert!(!reports.iter().any(|report| printed.contains(report)), "{printed}");
    }
}

#[test]
fn bad_input_ends_every_rank_with_one_message() {
    let scratch = Scratch::new();
    scratch.write("tiny_2x1x1_uint8.raw", [1, 2]);
    for (arguments, cause) in [
        ("absent.nrrd -o a.png", "absent.nrrd: No such file"),
        ("knot.nrrd -o absent/a.png", "its folder does not exist"),
        ("knot.nrrd -o knot.nrrd", "end its name with .png"),
        ("knot.nrrd --trace knot.nrrd", "it is an input"),
        ("knot.nrrd --device 99 -o a.png", "there is no device \"99\""),
        ("knot.nrrd --image 60000x60000 -o a.png", "268 million pixels"),
        ("knot.nrrd --spacing 1x1x0.0001 -o a.png", "use a step of"),
        ("tiny_2x1x1_uint8.raw -o a.png", "use fewer ranks"),
    ] {
        let printed = scratch.refuse(3, &format!("render {arguments}"));
        assert_eq!(printed.matches(cause).count(), 1, "{printed}");
    }
}
