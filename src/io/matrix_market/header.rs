//! The first line of a Matrix Market file, which says how to read the rest.

use crate::io::Fault;

#[derive(Clone, Copy)]
pub(super) struct Header {
    /// Whether the file has a value for every position, column by column, and not a list of entries.
    pub is_array: bool,
    pub field: Field,
    pub symmetry: Symmetry,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    Real,
    Integer,
    /// The entries have no values, and stand for ones.
    Pattern,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Symmetry {
    General,
    Symmetric,
    Skew,
}

impl Header {
    pub fn parse(words: &[&[u8]]) -> Result<Self, Fault> {
        let found = Vec::from_iter(words.iter().map(|word| shown(word)));
        let words = Vec::from_iter(found.iter().map(|word| word.to_ascii_lowercase()));
        let ["%%matrixmarket", "matrix", layout, field, symmetry] =
            Vec::from_iter(words.iter().map(String::as_str))[..]
        else {
            let (example, found) = ("%%MatrixMarket matrix coordinate real general", found.join(" "));
            return Err(format!("a Matrix Market file begins like `{example}`, not `{found}`"));
        };
        let is_array = match layout {
            "coordinate" => false,
            "array" => true,
            _ => return Err(format!("the format is `{layout}`; it must be coordinate or array")),
        };
        let field = match field {
            "real" | "double" => Field::Real,
            "integer" | "unsigned-integer" => Field::Integer,
            "pattern" if !is_array => Field::Pattern,
            "pattern" => return Err("an array can't be a pattern".into()),
            _ => return Err(format!("the values are `{field}`; they must be real, integer or pattern")),
        };
        let symmetry = match symmetry {
            "general" => Symmetry::General,
            "symmetric" => Symmetry::Symmetric,
            "skew-symmetric" => Symmetry::Skew,
            _ => return Err(format!("the symmetry is `{symmetry}`; it must be general, symmetric or skew-symmetric")),
        };
        Ok(Self { is_array, field, symmetry })
    }

    /// The value across the diagonal from `value`, if the file leaves it out.
    pub fn mirrored(self, value: f64) -> Option<f64> {
        match self.symmetry {
            Symmetry::General => None,
            Symmetry::Symmetric => Some(value),
            Symmetry::Skew => Some(-value),
        }
    }

    /// The first row that an array lists of `col`.
    pub fn first_row(self, col: usize) -> usize {
        match self.symmetry {
            Symmetry::General => 0,
            Symmetry::Symmetric => col,
            Symmetry::Skew => col + 1,
        }
    }

    /// The number of values that an array of this shape lists.
    pub fn array_len(self, [rows, cols]: [usize; 2]) -> usize {
        let side = rows.saturating_sub(self.first_row(0));
        if self.symmetry == Symmetry::General { rows * cols } else { side * (side + 1) / 2 }
    }
}

/// As much of `word` as a message needs.
pub(super) fn shown(word: &[u8]) -> String {
    String::from_utf8_lossy(&word[..word.len().min(40)]).escape_debug().collect()
}
