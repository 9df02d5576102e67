//! The first page, which a committee signs. It says what to buy, what that costs and how sure it is,
//! in words that need no knowledge of rendering.

mod advice;
mod confidence;
mod grounds;
mod offers;

use framecast_io::request::plan::measure::{self, acceptance};
use framecast_io::request::plan::study::Study;

use super::page::Page;
pub use advice::headline;

/// As a sentence: with a capital and a full stop.
fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    let capital = letters.next().into_iter().flat_map(char::to_uppercase);
    capital.chain(letters).chain(['.']).collect()
}

fn how_sure(page: &mut Page, study: &Study<'_>) {
    page.text("h2", "How sure this is");
    page.within("p", |page| {
        page.text("strong", confidence::lead(study));
        page.text("span", &confidence::explanation(study));
    });
    let steps = measure::steps(study, study.comparison.best());
    if let Some(first) = steps.first() {
        page.within("p", |page| {
            page.text("strong", "What to measure:");
            page.text("span", &sentence(&first.task));
            if steps.len() > 1 {
                page.text("span", "A trial on a few nodes must follow, as the appendix says.");
            }
        });
        page.text("p class=command", &first.command);
    }
}

fn contract(page: &mut Page, study: &Study<'_>) {
    let best = study.comparison.best();
    let Some(shown) = study.usable(best) else { return };
    let test = acceptance(study, best, shown);
    page.text("h2", "The acceptance test for the contract");
    page.text("p", &test.task);
    page.text("p class=command", &test.command);
    page.within("p", |page| page.text("strong", &sentence(&test.figure)));
}

pub fn write(page: &mut Page, study: &Study<'_>) {
    page.text("h1", &headline(study));
    page.text("p class=job", &advice::job(study));
    how_sure(page, study);
    if study.has_prices() {
        page.text("h2", "The offers");
        offers::write(page, study);
    }
    page.within("div class=pair", |page| {
        page.within("section", |page| {
            page.text("h2", "What was measured");
            page.topics(&grounds::measured(study));
        });
        page.within("section", |page| {
            page.text("h2", "What was assumed");
            page.list(&grounds::assumed(study));
        });
    });
    contract(page, study);
    if study.has_goal() && study.comparison.best().is_safe_to_buy() {
        page.within("p class=signature", |page| {
            ["Approved by", "Date"].into_iter().for_each(|line| page.text("span", line));
        });
    }
}
