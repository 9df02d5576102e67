//! Numbers as people read them.

use std::time::Duration;

use crate::millis;

/// Three or four digits: no more than a prediction can have.
pub fn short(value: f64) -> String {
    format!("{value:.*}", if value < 9.995 { 2 } else { usize::from(value < 999.95) })
}

/// The same for a time's milliseconds.
pub fn ms(time: Duration) -> String {
    short(millis(time))
}

/// Three digits, and no zeros after the last.
pub fn three_digits(value: f64) -> String {
    format!("{value:.2e}").parse().unwrap_or(value).to_string()
}

/// An amount to four decimals at most.
pub fn money(amount: f64) -> String {
    ((amount * 1e4).round() / 1e4).to_string()
}

/// The same with its thousands apart, by no-break spaces, which nobody reads as a decimal mark.
pub fn spaced_money(amount: f64) -> String {
    let mut text = money(amount);
    for at in (1..text.find('.').unwrap_or(text.len())).rev().skip(2).step_by(3) {
        text.insert(at, '\u{a0}');
    }
    text
}
