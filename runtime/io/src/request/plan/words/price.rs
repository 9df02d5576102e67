//! What an offer costs, in words.

use framecast::{Choice, Offer, PlannedOffer, Pricing};

use super::nodes;
use crate::digits::{spaced_money, three_digits};
use crate::request::plan::study::Study;

/// `amount` with the file's currency, if it names one.
pub fn amount(study: &Study<'_>, amount: f64) -> String {
    match &study.currency {
        Some(currency) => format!("{}\u{a0}{currency}", spaced_money(amount)),
        None => spaced_money(amount),
    }
}

/// A predicted amount has three digits.
fn rounded(amount: f64) -> f64 {
    three_digits(amount).parse().unwrap_or(amount)
}

/// As in `40 000 EUR a node, and 3 000 EUR once`.
pub fn price_list(study: &Study<'_>, offer: &Offer) -> String {
    let unit = if offer.pricing() == Pricing::Hourly { "a node-hour" } else { "a node" };
    let [node, once] = [offer.node_price(), offer.fixed_price()].map(|price| amount(study, price));
    format!("{node} {unit}, and {once} once")
}

/// What so many `nodes` of `offer` cost, as in `172 000 EUR` or `24 USD an hour`.
fn price_of_nodes(study: &Study<'_>, offer: &Offer, nodes: u32) -> String {
    let cost = amount(study, offer.cost(nodes));
    match (offer.pricing(), offer.fixed_price()) {
        (Pricing::Hourly, 0.0) => format!("{cost} an hour"),
        (Pricing::Hourly, once) => format!("{cost} an hour and {} once", amount(study, once)),
        _ => cost,
    }
}

/// The same for a choice. A batch by the hour has a range, as in `312 USD (210 to 540)`.
pub fn price_of(study: &Study<'_>, planned: &PlannedOffer, choice: &Choice) -> String {
    let Some(cost) = planned.job_cost(choice) else {
        return price_of_nodes(study, planned.offer(), choice.nodes());
    };
    let [low, high] = [cost.low(), cost.high()].map(|end| spaced_money(rounded(end)));
    format!("{} ({low} to {high})", amount(study, rounded(cost.central())))
}

/// The price of the count that the verdict of `planned` is about, or of its fixed size.
pub fn price(study: &Study<'_>, planned: &PlannedOffer) -> Option<String> {
    let offer = planned.offer();
    match (planned.plan().decisive(), offer.nodes()) {
        (Some(choice), _) => planned.cost().map(|_| price_of(study, planned, choice)),
        (None, size) => size.map(|size| price_of_nodes(study, offer, size)),
    }
}

/// If some offers are bought and others rented: that their prices were not compared.
pub fn mixed_pricing(study: &Study<'_>) -> Option<String> {
    let best = study.comparison.best();
    let other = study.comparison.best_of_other_pricing()?;
    let is_rental = other.offer().pricing() == Pricing::Hourly;
    let kind = if is_rental { "by the hour" } else { "to buy" };
    let mut text = "prices to buy and by the hour are not ranked against each other".to_owned();
    let Some(choice) = other.plan().recommended() else {
        return Some(format!("{text}; no offer {kind} meets the target"));
    };
    text += &format!(
        "; the best offer {kind} is {} of {} ({}), at {}",
        nodes(choice),
        other.offer().name(),
        other.plan().verdict(),
        price_of(study, other, choice)
    );
    let [bought, rented] = if is_rental { [best, other] } else { [other, best] };
    let both = bought.cost().zip(rented.cost()).filter(|(_, rent)| *rent > 0.0);
    if let Some((purchase, rent)) = both {
        let unit = if study.batch.is_some() { "such jobs" } else { "hours" };
        let times = spaced_money(rounded(purchase / rent));
        text += &format!("; the purchase costs as much as renting for {times} {unit}");
    }
    Some(text)
}
