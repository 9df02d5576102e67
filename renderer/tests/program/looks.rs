//! How values become a picture: empty voxels, scales, labels and the default look.

use crate::launch::Scratch;

const SIDE: u32 = 24;
/// Opaque at every value, and red at 100 alone.
const SOLID: &str = r#"{"RGBPoints": [0, 0, 1, 0, 99, 0, 1, 0, 99.5, 1, 0, 0, 100.5, 1, 0, 0, 101, 0, 0, 1],
                        "Points": [0, 1, 0.5, 0]}"#;

/// Writes a cube of `value(x, distance from the middle)`, where x is 0 in the middle too.
fn write_cube(scratch: &Scratch, kind: &str, value: impl Fn(f64, f64) -> f64) -> String {
    let voxel = |index: u32| {
        let place = [index % SIDE, index / SIDE % SIDE, index / SIDE / SIDE];
        let [x, y, z] = place.map(|at| f64::from(at) - 11.5);
        let value = value(x, x.hypot(y).hypot(z));
        match kind {
            "uint8" => vec![value as u8],
            "int16" => (value as i16).to_le_bytes().to_vec(),
            _ => (value as f32).to_le_bytes().to_vec(),
        }
    };
    let name = format!("cube_24x24x24_{kind}.raw");
    scratch.write(&name, (0..SIDE.pow(3)).flat_map(voxel).collect::<Vec<u8>>());
    name
}

fn draw(scratch: &Scratch, ranks: u32, arguments: &str) -> Vec<u8> {
    scratch.run(ranks, &format!("render {arguments} --image 65x65 -o a.png"));
    scratch.picture("a.png")
}

fn lit(picture: &[u8]) -> Vec<[u8; 3]> {
    picture.as_chunks().0.iter().copied().filter(|pixel| *pixel != [0; 3]).collect()
}

fn middle(picture: &[u8]) -> [u8; 3] {
    picture.as_chunks().0[picture.len() / 6]
}

fn assert_alike(a: &[u8], b: &[u8], tolerance: u8, case: &str) {
    let worst = a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).max().unwrap();
    assert!(lit(a).len() > 100 && worst <= tolerance, "{case}: off by {worst}/255");
}

/// As many pixels as a ball of `radius` in the cube's middle covers, to within half a voxel's diagonal.
fn assert_is_ball(pixels: usize, radius: f64, case: &str) {
    // The cube's bounding sphere just fits the view of 60 degrees.
    let distance = f64::from(SIDE) * 3_f64.sqrt();
    let [fewest, most] = [-0.5, 0.5].map(|share| {
        let angle = ((radius + share * 3_f64.sqrt()) / distance).asin();
        std::f64::consts::PI * (32.5 * angle.tan() / 30_f64.to_radians().tan()).powi(2)
    });
    assert!((fewest..most).contains(&(pixels as f64)), "{case}: {pixels}, not {fewest} to {most}");
}

#[test]
fn values_far_past_the_range_look_like_its_ends() {
    let scratch = Scratch::new();
    scratch.write("solid.json", SOLID);
    // It is green at its first point, and blue at its last.
    for (value, colour) in [(1e9, [0, 0, 255]), (-1e9, [0, 255, 0])] {
        let cube = write_cube(&scratch, "float32", |_, radius| value * (1.0 + radius));
        let picture = draw(&scratch, 0, &format!("{cube} --transfer solid.json --range 0:1"));
        assert_eq!(middle(&picture), colour, "{value}");
    }
}

#[test]
fn empty_voxels_are_clear_and_leave_no_fringe_where_every_value_is_opaque() {
    let scratch = Scratch::new();
    scratch.write("solid.json", SOLID);
    for (kind, empty, flags) in [
        ("float32", f64::NAN, ""),
        ("float32", 1e35, "--rescale 50x41x37"),
        ("int16", -9999.0, "--rescale 40x40x40"),
        ("int16", -3024.0, "--fill -3024"),
        ("uint8", 7.0, "--fill 7"),
    ] {
        let cube =
            write_cube(&scratch, kind, |_, radius| if radius < 10.0 { 100.0 } else { empty });
        let arguments = format!("{cube} --transfer solid.json {flags}");
        let picture = draw(&scratch, 0, &arguments);
        assert!(lit(&picture).iter().all(|pixel| *pixel == [255, 0, 0]), "{arguments}");
        assert_is_ball(lit(&picture).len(), 10.0, &arguments);
        assert_alike(&picture, &draw(&scratch, 3, &arguments), 0, &arguments);
    }
}

#[test]
fn a_fill_value_is_noted_once_and_none_keeps_it_as_data() {
    let scratch = Scratch::new();
    let cube = write_cube(&scratch, "float32", |x, _| if x < -10.0 { -1e34 } else { x });
    let printed = scratch.run(2, &format!("render {cube} --image 8x8 -o a.png"));
    assert_eq!(printed.matches("-1e34 is taken as a fill value").count(), 1, "{printed}");
    let inspect = |flags: &str| scratch.run(0, &format!("inspect {cube} --format json {flags}"));
    assert!(inspect("").contains(r#""min":-9.5,"max":11.5,"mean":1,"#));
    assert!(inspect("--fill none").contains("e33,") && inspect("--fill 5").contains("no voxel"));
}

#[test]
fn a_preset_over_many_decades_gives_each_its_colour() {
    let scratch = Scratch::new();
    let opaque = r#""Points": [1e-9, 1, 0.5, 0]"#;
    let log =
        format!(r#"{{"UseLogScale": 1, "RGBPoints": [1e-9, 0, 0, 0, 1e6, 1, 1, 1], {opaque}}}"#);
    scratch.write("log.json", log);
    let points = "1e-9, 0, 0, 0, 1e-6, 0.2, 0.2, 0.2, 1e-3, 0.6, 0.6, 0.6, 1e6, 1, 1, 1";
    scratch.write("linear.json", format!(r#"{{"RGBPoints": [{points}], {opaque}}}"#));
    for (preset, value, grey) in [
        ("log", 1e-6, 0.2),
        ("log", 1.0, 0.6),
        ("linear", 0.5e-6, 0.1),
        ("linear", 0.75e-3, 0.5),
        ("linear", 0.5e6, 0.8),
    ] {
        let cube =
            write_cube(&scratch, "float32", |_, radius| if radius < 5.0 { 1e6 } else { value });
        let [found, ..] = middle(&draw(&scratch, 0, &format!("{cube} --transfer {preset}.json")));
        assert!((f64::from(found) - 255.0 * grey).abs() <= 1.0, "{preset} at {value}: {found}");
    }
}

#[test]
fn nearest_voxels_show_no_label_that_is_not_there() {
    let scratch = Scratch::new();
    // Only label 3 is blue. 1 and 2 are red, and so is 30000, for which an even table is too coarse.
    for last in [4, 30000] {
        let opacity = format!("8 0 0 0.5 0 1 1 {last} 1");
        let colour = format!("16 2 1 0 0 3 0 0 1 3.5 1 0 0 {last} 1 0 0");
        scratch.write("a.vp", format!("0\n0\n1\n0\n0\n1\n{opacity}\n2 0 1\n{colour}\n"));
        let cube = write_cube(&scratch, "int16", |_, radius| if radius < 10.0 { 3.0 } else { 0.0 });
        for (ranks, flags) in [(0, ""), (3, "--rescale 41x41x41 --azimuth 30")] {
            let pixels = lit(&draw(&scratch, ranks, &format!("{cube} --transfer a.vp {flags}")));
            assert!(pixels.iter().all(|pixel| *pixel == [0, 0, 255]), "up to {last}, {flags}");
            assert_is_ball(pixels.len(), 10.0, flags);
        }
    }
}

#[test]
fn a_narrow_spike_in_a_wide_preset_picks_out_its_label_alone() {
    let scratch = Scratch::new();
    let opacity = "10 0 0 2034.9 0 2035 1 2035.1 0 30000 0";
    let cube = write_cube(&scratch, "int16", |x, _| if x < 0.0 { 2035.0 } else { 2036.0 });
    for interpolation in [0, 1] {
        let preset = format!("{interpolation}\n0\n1\n0\n0\n1\n{opacity}\n2 0 1\n4 0 1 1 1\n");
        scratch.write("a.vp", preset);
        let picture = draw(&scratch, 0, &format!("{cube} --transfer a.vp"));
        let [left, right] = [22, 42].map(|x| picture[3 * (65 * 32 + x)]);
        assert_eq!([left, right], [255, 0], "interpolation {interpolation}");
    }
}

#[test]
fn a_weak_negative_lobe_looks_as_it_does_alone_and_a_low_label_as_a_high_one() {
    let scratch = Scratch::new();
    let picture = |ranks, value: &dyn Fn(f64, f64) -> f64| {
        draw(&scratch, ranks, &write_cube(&scratch, "float32", value))
    };
    let lobe = |x: f64, radius: f64| (x.abs() - 1.0).max(0.0) * (11.0 - radius).max(0.0);
    let both = picture(3, &|x, radius| lobe(x, radius) * if x < 0.0 { -0.001 } else { 1.0 });
    assert_alike(&picture(0, &lobe), &both, 2, "lobes");

    let label = |x: f64| if x < 0.0 { 2.0 } else { 2035.0 };
    let labels = picture(0, &|x, radius| f64::from(radius < 9.0) * label(x));
    let swapped = picture(2, &|x, radius| f64::from(radius < 9.0) * label(-x));
    assert_alike(&labels, &swapped, 2, "labels");
    assert_is_ball(lit(&labels).len(), 9.0, "labels");
    assert!(middle(&labels).iter().all(|channel| *channel > 150));
}

#[test]
fn a_range_moves_the_function_and_a_profile_and_a_sweep_take_it_too() {
    let scratch = Scratch::new();
    let cube = write_cube(&scratch, "float32", |_, radius| -radius);
    // Fog over -7 to -5 is clear beyond a radius of 7.
    let picture = draw(&scratch, 0, &format!("{cube} --transfer fog --range -7:-5"));
    assert_is_ball(lit(&picture).len(), 7.0, "fog");

    let flags = "--range -7:-5 --fill none --nodes 1 --frames 1 --image 8x8";
    scratch.run(0, &format!("profile {cube} {flags} -o p.json"));
    assert_eq!(scratch.json("p.json")["transfer"], "default, range -7:-5, fill none");

    let keys = "range = \"50:60\"\nfill = -9999";
    scratch.write(
        "s.toml",
        format!("nodes = 1\nframes = 1\nimages = [\"8x8\"]\n[render]\nvolume = \"{cube}\"\n{keys}"),
    );
    let printed = scratch.run(1, "sweep s.toml -o sweep");
    assert!(printed.contains("from 50 to 60") && printed.contains("value -9999"), "{printed}");
}
