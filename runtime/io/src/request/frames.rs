//! ParaView's two kinds of frame, still and interactive. People are shown both.

use std::time::Duration;

use framecast::{Choice, Load, LoadSource, Offer, Prediction, Predictor, Query, Settings};
use framecast_core::renderer::is_paraview;

use crate::counts::counted;
use crate::digits::{ms, short};
use crate::millis;

/// What a kind of frame is called.
pub fn kind(is_interactive: bool) -> &'static str {
    if is_interactive { "interactive" } else { "still" }
}

/// Whether the renderer of `settings` is ParaView, which has both kinds.
pub fn has_two_kinds(settings: &Settings) -> bool {
    settings.is_interactive() || settings.renderer().is_some_and(is_paraview)
}

/// The prediction for the other kind of frame than that of `query`, whose `answer` is known.
///
/// Stated render times are of one kind only, and are taken to follow the pixels.
pub fn of_other_kind(
    predictor: &Predictor,
    query: &Query,
    answer: &Prediction,
) -> Option<Prediction> {
    if !has_two_kinds(answer.settings()) {
        return None;
    }
    let mut other = query.clone().with_interactive(!query.is_interactive());
    if let Some(load) = query.load() {
        let pixels = |own: &Prediction| own.settings().drawn_image().pixels() as f64;
        let growth = pixels(&predictor.predict(&other).ok()?) / pixels(answer);
        other = other.with_load(Load::from(load.as_ref().scaled(growth).ok()?));
    }
    predictor.predict(&other).ok()
}

/// Which kind `prediction` is for, in words, if its renderer has two.
pub fn describe(prediction: &Prediction) -> Option<String> {
    let settings = Some(prediction.settings()).filter(|own| has_two_kinds(own))?;
    let mut text = match settings.is_interactive() {
        true => format!("interactive, which ParaView draws at {}", settings.drawn_image()),
        false => "still; ParaView draws those of --interactive at half the width and height".into(),
    };
    if prediction.load_source() == LoadSource::Stated {
        let other = kind(!settings.is_interactive());
        text += &format!("; the render times of {other} ones are taken to follow the pixels");
    }
    Some(text)
}

/// A plan's line about the other kind of frame than it was asked for, on the nodes that are `shown`.
pub fn other_kind_line(offer: &Offer, shown: &Choice) -> Option<(&'static str, String)> {
    let settings = Some(shown.prediction().settings()).filter(|own| has_two_kinds(own))?;
    let job = offer.job().changed(|query| query.with_interactive(!settings.is_interactive()));
    let plan = offer.predictor().plan(&job, Duration::MAX, [shown.nodes()]).ok()?;
    let other = plan.choices().first()?.prediction();
    let (topic, remedy) = match settings.is_interactive() {
        true => ("Still", "leave out"),
        false => ("Interactive", "give"),
    };
    let text = format!(
        "such frames are drawn at {}, and on {} slow ones take {} ms, or {} fps{}; \
         {remedy} --interactive to plan for them",
        other.settings().drawn_image(),
        counted(shown.nodes(), "node"),
        ms(other.p95()),
        short(1e3 / millis(other.p95())),
        if other.evidence().is_tested() { "" } else { " (unproven)" },
    );
    Some((topic, text))
}
