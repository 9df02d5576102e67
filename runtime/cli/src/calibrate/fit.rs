//! The fit: its constants, its error, and the runs that look wrong.

use std::io::Write;

use framecast_io::digits::three_digits;
use framecast_io::request::assumptions::{Lines, write_lines};
use framecast_io::request::calibrate::Study;
use framecast_io::request::calibrate::record::{describe, origin, suspects, worst_percent};
use framecast_io::writer::{Cells, Format, write_rows};

fn constant_rows(study: &Study) -> Vec<Cells<'_>> {
    let constants = study.fit.constants().iter();
    let shown = constants.filter(|own| own.standard_error().is_some() || own.name() == "blend_ns");
    let rows = shown.map(|constant| {
        let error = constant.standard_error().map_or("nominal".to_owned(), three_digits);
        vec![
            ("constant", constant.name().into()),
            ("value", three_digits(constant.value()).into()),
            ("give or take", error.into()),
            ("unit", constant.unit().into()),
        ]
    });
    rows.collect()
}

fn suspect_lines(study: &Study) -> Lines {
    if study.fit.suspects().is_empty() {
        return vec![("Suspect", "no run stands out".to_owned())];
    }
    let advice = "it is weighed down in the fit, so check it or repeat it";
    suspects(study).map(|suspect| ("Suspect", format!("{suspect}; {advice}"))).collect()
}

fn lines(study: &Study) -> Lines {
    let fit = &study.fit;
    let renderer = fit.cluster().renderer().unwrap_or("an unnamed renderer");
    let correction = if fit.is_corrected() { "with" } else { "without" };
    let runs = format!(
        "{} of {renderer} ({}), {correction} the MLP's correction",
        study.runs.len(),
        origin(study)
    );
    let error = format!(
        "{:.1}% on average and {:.1}% at worst, leaving one setting out at a time",
        100.0 * fit.left_out_error(),
        worst_percent(study)
    );
    let mut lines = vec![("Runs", runs), ("Error", error)];
    lines.extend(fit.render_error().map(|error| {
        let percent = 100.0 * error;
        ("Volumes", format!("their size gives the slowest render to {percent:.1}%, likewise"))
    }));
    let repeats = fit.repeat_scatter().map_or_else(
        || "none, so the runs do not show how much of the error is noise".to_owned(),
        |scatter| format!("they scatter by {:.1}% (standard deviation)", 100.0 * scatter),
    );
    lines.push(("Repeats", repeats));
    if fit.rivals() > 1 {
        let rivals = format!(
            "the runs cannot tell {} fits apart, so answers come from all; the likeliest is shown",
            fit.rivals()
        );
        lines.push(("Rivals", rivals));
    }
    lines.push(("Nominal", "all other constants, since these runs do not determine them".into()));
    lines.extend(suspect_lines(study));
    lines.extend(fit.next_run().map(|next| ("Next run", describe(next))));
    lines
}

pub fn write_for_people(study: &Study, out: &mut impl Write) -> std::io::Result<()> {
    write_rows(out, Format::Table, constant_rows(study))?;
    write_lines(out, lines(study), 11)
}
