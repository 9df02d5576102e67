//! What is read from a user's files, as `inspect` and a picture show it.

use crate::launch::Scratch;

#[test]
fn inspect_prints_the_contracts_keys_and_leaves_out_what_is_not_a_number() {
    let scratch = Scratch::new();
    let voxels = [f32::NAN, -2.0, 0.5, 7.5].map(f32::to_le_bytes).concat();
    scratch.write("a_2x1x2_float32.raw", voxels);
    let inspect = "inspect a_2x1x2_float32.raw --spacing 1x1x2.5";
    assert_eq!(
        scratch.run(0, &format!("{inspect} --at 0,0,1 --format json")).trim(),
        r#"{"size":[2,1,2],"type":"float32","spacing":[1,1,2.5],"min":-2,"max":7.5,"mean":2,"value":0.5}"#
    );
    assert!(
        scratch.run(0, &format!("{inspect} --at 0,0,0 --format csv")).ends_with(",-2,7.5,2,\n")
    );
    assert!(scratch.refuse(0, &format!("{inspect} --at 0,1,0")).contains("outside the 2 x 1 x 2"));
}

#[test]
fn a_preset_is_in_values_after_slope_and_intercept_on_any_number_of_ranks() {
    let scratch = Scratch::new();
    // The left half stands for 100 and the right for 60. The preset is red at 60 and blue at 100.
    let header = "NDims = 3\nDimSize = 16 16 16\nElementType = MET_UCHAR\n\
                  ElementToIntensityFunctionSlope = -2\nElementToIntensityFunctionOffset = 120\n\
                  ElementDataFile = LOCAL\n";
    scratch.write("a.mha", [header.as_bytes(), &[[10; 8], [30; 8]].concat().repeat(256)].concat());
    scratch
        .write("a.json", r#"[{"RGBPoints":[20,0,1,0,60,1,0,0,100,0,0,1],"Points":[20,1,0.5,0]}]"#);
    for ranks in [0, 3] {
        scratch.run(ranks, "render a.mha --transfer a.json --image 40x40 -o a.png");
        let picture = scratch.picture("a.png");
        let pixel = |x: usize| &picture[3 * (40 * 20 + x)..][..3];
        assert_eq!([pixel(14), pixel(25)], [[0, 0, 255], [255, 0, 0]], "{ranks} ranks");
    }
}
