//! Numbers, with a decimal point or a decimal comma.

use crate::io::Fault;
use crate::io::names::quoted;

/// What groups thousands wherever it appears among digits: spaces of three widths, and the Swiss apostrophe.
const GROUPING: [char; 4] = [' ', '\u{a0}', '\u{202f}', '\''];

const MINUS_SIGN: char = '\u{2212}';

/// What stands between the whole part of a number and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecimalMark {
    /// As in 1.5.
    Point,
    /// As in 1,5.
    Comma,
}

impl DecimalMark {
    fn symbol(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }

    /// A number without grouped digits.
    #[inline]
    pub(super) fn parse(self, text: &str) -> Option<f64> {
        let plain = if self == Self::Point { fast_float2::parse(text).ok() } else { None };
        plain.or_else(|| self.parse_respelled(text))
    }

    fn parse_respelled(self, text: &str) -> Option<f64> {
        match self {
            _ if text.starts_with(MINUS_SIGN) => self.parse(&text.replace(MINUS_SIGN, "-")),
            Self::Comma if !text.contains('.') => fast_float2::parse(text.replace(',', ".")).ok(),
            _ => None,
        }
    }

    /// A number whose thousands are grouped, like 1,234.5 or 1 234,5.
    fn parse_grouped(self, text: &str) -> Option<f64> {
        let grouping = |symbol: char| symbol == self.other().symbol() || GROUPING.contains(&symbol);
        let (whole, fraction) = text.split_once(self.symbol()).unwrap_or((text, ""));
        let well_formed = is_grouped(whole, grouping) && !fraction.contains(grouping);
        well_formed.then(|| self.parse(&text.replace(grouping, "")))?
    }

    /// Whether this mark is in the number `text` and can't be grouping its thousands, as it could in 1.234.
    pub(super) fn is_proved_by(self, text: &str) -> bool {
        text.contains(self.symbol()) && !self.could_group(text)
    }

    fn could_group(self, text: &str) -> bool {
        text.contains(self.symbol()) && is_grouped(text, |symbol| symbol == self.symbol())
    }
}

/// One to three digits, and then groups of three.
fn is_grouped(whole: &str, grouping: impl Fn(char) -> bool) -> bool {
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let mut groups = whole.trim_start_matches(['+', '-', MINUS_SIGN]).split(grouping);
    let leads = |first: &str| (1..=3).contains(&first.len()) && digits(first) && !first.starts_with('0');
    groups.next().is_some_and(leads) && groups.all(|group| group.len() == 3 && digits(group))
}

/// How one file writes its numbers.
#[derive(Clone, Copy)]
pub(super) enum Notation {
    /// The user gave the mark, so the other one can only group thousands.
    Given(DecimalMark),
    /// The file shows the mark.
    Found(DecimalMark),
    /// Nothing shows the mark, in a kind of file that often has decimal commas.
    Doubtful,
}

impl Notation {
    #[inline]
    pub fn parse(self, text: &str) -> Option<f64> {
        match self {
            Self::Given(mark) => mark.parse(text).or_else(|| mark.parse_grouped(text)),
            Self::Found(mark) => mark.parse(text),
            Self::Doubtful => DecimalMark::Point.parse(text).filter(|_| !DecimalMark::Point.could_group(text)),
        }
    }

    /// Why [`Self::parse`] refused `text`, if it would be a number under another notation.
    pub fn objection(self, text: &str) -> Option<Fault> {
        let reads = |mark| Self::Given(mark).parse(text).is_some();
        let reason = match (self, reads(DecimalMark::Point), reads(DecimalMark::Comma)) {
            (_, false, false) => return None,
            (Self::Given(_), ..) => "does not have the decimal mark that --decimal gives",
            (_, true, true) => "may have a decimal mark or grouped thousands; give --decimal point or --decimal comma",
            (_, true, false) => "has grouped digits or an unexpected decimal mark; mend it, or give --decimal point",
            (_, false, true) => "has grouped digits or an unexpected decimal mark; mend it, or give --decimal comma",
        };
        Some(format!("{} {reason}", quoted(text)))
    }
}

/// Whether `text` is digits dressed as an amount: $5, 12%, (3.5), 1,234.5, 12 kg, 1.5kg or 12:30, but not 9E or B6.
pub(super) fn looks_like_quantity(text: &str) -> bool {
    let dressing = |symbol: char| "+-\u{2212}()%$€£¥₹".contains(symbol) || symbol.is_whitespace();
    let amount = text.trim_end_matches(|symbol: char| symbol.is_alphabetic() || "°/²³".contains(symbol));
    let unit_is_apart = amount.len() == text.len() || amount.ends_with(dressing) || amount.contains(['.', ',']);
    let digits = amount.trim_matches(dressing);
    let in_number = |symbol: char| symbol.is_numeric() || ".,:．".contains(symbol) || GROUPING.contains(&symbol);
    unit_is_apart && digits.starts_with(char::is_numeric) && digits.chars().all(in_number)
}
