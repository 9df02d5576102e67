//! The forms on the validation runs: the final model, the run without bins, and the jitter.

use std::collections::BTreeMap;

use anyhow::Result;

use super::chart::{self, Panel, Series};
use super::protocol::{Protocol, Trained, best};
use super::sheet::{self, Sheet, Spread};
use super::{Files, curves};
use crate::thesis::Form;

/// The validation runs of one set or one image size, or all of them.
struct Group {
    set: String,
    image: String,
    /// Whether each run belongs.
    has: Vec<bool>,
}

impl Protocol {
    /// Each image size, the smallest first, with the side of a square of as many pixels.
    fn images(&self) -> Vec<(f64, Group)> {
        let images = BTreeMap::from_iter(
            self.runs.iter().map(|run| (run.query.image().pixels(), run.query.image())),
        );
        let group = |(pixels, image): (u64, framecast::Image)| {
            let has = self.runs.iter().map(|run| run.query.image().pixels() == pixels).collect();
            ((pixels as f64).sqrt(), Group { set: "all".to_owned(), image: image.to_string(), has })
        };
        images.into_iter().map(group).collect()
    }

    fn groups(&self) -> Vec<Group> {
        let (count, mut start) = (self.runs.len(), 0);
        let whole = |set: &str, range: std::ops::Range<usize>| {
            let has = (0..count).map(|at| range.contains(&at)).collect();
            Group { set: set.to_owned(), image: "all".to_owned(), has }
        };
        let mut groups = vec![whole("all", 0..count)];
        for (name, data) in &self.roles.validating {
            groups.push(whole(name, start..start + data.runs.len()));
            start += data.runs.len();
        }
        groups.extend(self.images().into_iter().map(|(_, group)| group));
        groups
    }

    /// The runs of the largest validation set, among all. The curves and the jitter are of these.
    fn drawn(&self) -> std::ops::Range<usize> {
        let ranges = self.roles.validating.iter().scan(0, |end, (_, data)| {
            *end += data.runs.len();
            Some(*end - data.runs.len()..*end)
        });
        ranges.max_by_key(ExactSizeIterator::len).unwrap_or_default()
    }

    /// A row for each group and each of `forms`, as the network answers and as a file does.
    fn by_group(&self, forms: &[&Trained]) -> String {
        let (mut sheet, groups, baseline) =
            (Sheet::default(), self.groups(), [self.baseline.clone()]);
        let mut add = |form: &dyn ToString, bounded: bool, predicted: &[Vec<f64>], l2| {
            for Group { set, image, has } in &groups {
                let rows = has.iter().filter(|has| **has).count();
                let labels: [(_, &dyn ToString); 6] = [
                    ("form", form),
                    ("bounded", &bounded),
                    ("set", set),
                    ("image", image),
                    ("origin", &self.origin),
                    ("rows", &rows),
                ];
                let errors = sheet::errors(&self.scores(predicted, |at| has[at]));
                sheet.add(&labels, errors.into_iter().chain([("l2", l2)]));
            }
        };
        for own in forms {
            let l2 = Spread::of(own.recipes.iter().map(|recipe| recipe.settings.l2.into()));
            add(&own.form, false, &own.bare, l2);
            add(&own.form, true, &own.bounded, l2);
        }
        add(&"no-network", true, &baseline, None);
        sheet.into_text()
    }

    /// The drawn runs, in words.
    fn drawn_name(&self) -> String {
        let largest = self.roles.validating.iter().max_by_key(|(_, data)| data.runs.len());
        let name = largest.map(|(name, _)| name.as_str()).unwrap_or_default();
        format!("the {} {} runs of {name:?}", self.drawn().len(), self.origin)
    }

    /// A panel of three curves for each title and its predictions.
    fn curves_svg(&self, what: &str, panels: &[(String, &[Vec<f64>])]) -> Result<String> {
        let (runs, all) = (&self.runs[self.drawn()], curves::of(&self.runs[self.drawn()]));
        let drawn = curves::three(&all);
        let panel = |(name, predicted): &(String, &[Vec<f64>])| {
            let [_, r2, mape, _] =
                sheet::errors(&self.scores(predicted, |at| self.drawn().contains(&at)))
                    .map(|(_, own)| own.map_or(f64::NAN, Spread::median));
            let predicted = Vec::from_iter(predicted.iter().map(|all| all[self.drawn()].to_vec()));
            let series = drawn.iter().map(|curve| curve.series(runs, &predicted)).collect();
            Panel {
                title: format!("{name}: R² {r2:.3}, error {mape:.1}%"),
                axes: ["nodes", "frame ms"],
                is_log: true,
                series,
            }
        };
        let caption =
            format!("{what}, on {}. Dots are measured; bands span the seeds.", self.drawn_name());
        let legend = Vec::from_iter(drawn.iter().map(|curve| curve.name.clone()));
        chart::svg(&caption, &legend, &Vec::from_iter(panels.iter().map(panel)))
    }

    fn jitter(&self, forms: &[Trained]) -> Result<Files> {
        let (runs, images, mut sheet) = (&self.runs[self.drawn()], self.images(), Sheet::default());
        let all = curves::of(runs);
        let panel = |title: &str, y| Panel {
            title: title.to_owned(),
            axes: ["image side, pixels", y],
            is_log: true,
            series: Vec::new(),
        };
        let mut panels = [
            panel("Mean error", "%"),
            panel("Jitter: its change between node counts", "percentage points"),
            panel("Squared error", "ms²"),
        ];
        for own in forms {
            let mut lines: [Series; 3] = Default::default();
            for (side, Group { image, has, .. }) in
                images.iter().filter(|(_, own)| own.has[self.drawn()].contains(&true))
            {
                let curves = || all.iter().filter(|curve| (curve.pixels as f64).sqrt() == *side);
                let jitters = own
                    .bare
                    .iter()
                    .filter_map(|all| curves::jitter_percent(curves(), runs, &all[self.drawn()]));
                let (errors, jitter) = (
                    sheet::errors(
                        &self.scores(&own.bare, |at| has[at] && self.drawn().contains(&at)),
                    ),
                    Spread::of(jitters),
                );
                let more =
                    [("jitter_percent", jitter), ("choosing_mape_percent", own.choosing_percent)];
                sheet.add(
                    &[("form", &own.form), ("image", image), ("origin", &self.origin)],
                    errors.into_iter().chain(more),
                );
                for (series, spread) in lines.iter_mut().zip([errors[2].1, jitter, errors[0].1]) {
                    series.line.extend(spread.map(|spread| (*side, spread)));
                }
            }
            panels.iter_mut().zip(lines).for_each(|(panel, series)| panel.series.push(series));
        }
        let caption =
            format!("Each form's network alone, on {}. Bands span the seeds.", self.drawn_name());
        let legend = Vec::from_iter(forms.iter().map(|own| own.form.to_string()));
        Ok(vec![
            ("jitter.csv", sheet.into_text()),
            ("jitter.svg", chart::svg(&caption, &legend, &panels)?),
        ])
    }

    /// The tables and figures of `forms`, which are in the order of [`Form`].
    pub fn validation(&self, forms: &[Trained]) -> Result<Files> {
        let (plain, no_bins, best) =
            (&forms[Form::Plain as usize], &forms[Form::NoBins as usize], best(forms));
        let finals = [
            (plain.form.to_string(), &plain.bare[..]),
            (best.form.to_string(), &best.bare),
            (format!("{}, bounded", best.form), &best.bounded),
        ];
        let bins = [plain, no_bins].map(|own| (own.form.to_string(), &own.bare[..]));
        let mut files = vec![
            ("final.csv", self.by_group(&Vec::from_iter(forms))),
            (
                "final.svg",
                self.curves_svg(
                    "The final model as the thesis has it, and in its best form",
                    &finals,
                )?,
            ),
            ("no-bins.csv", self.by_group(&[plain, no_bins])),
            (
                "no-bins.svg",
                self.curves_svg("The thesis's model with and without its bins", &bins)?,
            ),
        ];
        files.extend(self.jitter(forms)?);
        Ok(files)
    }
}
