//! A batch's groups and times, in words.

use std::time::Duration;

use framecast::{Batch, BatchTime, Choice, Interval, Offer, Profile, Scene};
use framecast_core::renderer::OUR_RENDERER;

use crate::counts::counted;
use crate::digits::{ms, three_digits};
use crate::request::assumptions::Lines;

/// The unit in which so many `hours` are read most easily, and how many of it make an hour.
fn unit(hours: f64) -> (&'static str, f64) {
    match hours * 60.0 {
        ..2.0 => ("s", 3600.0),
        ..120.0 => ("min", 60.0),
        _ => ("h", 1.0),
    }
}

fn span(hours: f64) -> String {
    let (name, in_an_hour) = unit(hours);
    format!("{} {name}", three_digits(hours * in_an_hour))
}

/// As in `42 min`.
pub fn wall_time(time: Duration) -> String {
    span(time.as_secs_f64() / 3600.0)
}

/// As in `42 min (35 to 60)`, or `42 min (35 min to 9 h)`.
pub fn ranged_time(hours: Interval) -> String {
    if unit(hours.high()) != unit(hours.central()) {
        let [central, low, high] = [hours.central(), hours.low(), hours.high()].map(span);
        return format!("{central} ({low} to {high})");
    }
    let (_, in_an_hour) = unit(hours.central());
    let [low, high] = [hours.low(), hours.high()].map(|end| three_digits(end * in_an_hour));
    let central = span(hours.central());
    if low == high { central } else { format!("{central} ({low} to {high})") }
}

/// As in `3 groups of 8 nodes`.
pub fn groups(time: &BatchTime) -> String {
    let idle = time.nodes() - time.groups() * time.group_nodes();
    let idle = if idle > 0 { format!(", and {idle} idle") } else { String::new() };
    format!("{} of {}{idle}", counted(time.groups(), "group"), counted(time.group_nodes(), "node"))
}

/// The wall time and the node-hours.
pub(super) fn totals(time: &BatchTime) -> String {
    let node_hours = time.node_hours();
    let [central, low, high] =
        [node_hours.central(), node_hours.low(), node_hours.high()].map(three_digits);
    format!(
        "the job takes {}, and {central} node-hours ({low} to {high})",
        ranged_time(time.hours())
    )
}

/// The rate at which `offer` loads and writes, and whether that was stated.
pub fn storage(offer: &Offer) -> String {
    let assumed = Batch::ASSUMED_STORAGE_GBPS;
    match offer.job().storage_gbps() {
        Some(rate) => format!("{rate} Gb/s for all nodes together, as stated"),
        None => format!(
            "none was stated, so {} Gb/s for all nodes together is assumed, and {} to {} in the \
             ranges; give --storage-gbps or storage_gbps",
            assumed.central(),
            assumed.low(),
            assumed.high()
        ),
    }
}

/// What is assumed of a batch's cameras, unless the profile of `offer` followed them.
pub fn cameras(offer: &Offer) -> Option<&'static str> {
    let scene = offer.job().query().timed_profile().and_then(Profile::scene);
    let is_ours = offer.renderer().is_none_or(|name| name == OUR_RENDERER);
    match scene.and_then(Scene::camera_path) {
        Some(_) => None,
        None if is_ours => Some(
            "an orbit is assumed, and a closer view can take ten times as long; profile with \
             --camera-path to follow the film's own",
        ),
        None => Some("an orbit is assumed, and a closer view can take ten times as long"),
    }
}

/// How `choice` of `offer` shares the `batch`, and where its time goes.
pub(super) fn lines(batch: Batch, offer: &Offer, choice: &Choice) -> Lines {
    let Some(time) = choice.batch() else { return Lines::new() };
    let share = counted(batch.frames().div_ceil(time.groups()), "frame");
    let mean = ms(choice.prediction().mean());
    let [loading, rendering, writing] =
        [time.loading_hours(), time.rendering_hours(), time.writing_hours()].map(ranged_time);
    let mut lines = vec![
        (
            "Groups",
            format!(
                "{}; a group loads the whole volume, and draws {share} at a mean of {mean} ms",
                groups(time)
            ),
        ),
        (
            "Time",
            format!(
                "loading {loading}, rendering {rendering}, and writing {writing} at {} bytes a pixel",
                Batch::PIXEL_BYTES
            ),
        ),
        ("Storage", storage(offer)),
    ];
    lines.extend(cameras(offer).map(|text| ("Cameras", text.to_owned())));
    lines
}
