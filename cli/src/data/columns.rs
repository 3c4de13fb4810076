//! The options that say what each column is for.

use clap::Args;
use ferroboost::Params;
use ferroboost::io::Roles;

#[derive(Args)]
#[command(next_help_heading = "Columns")]
pub struct Columns {
    /// The column to predict, or several separated by commas [default: the model's own, or the one named label,
    /// target or y]
    #[arg(long, value_name = "COLUMN")]
    label: Vec<String>,
    /// Which of the label's two values counts as 1 [default: the later in the alphabet]
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    positive: Option<String>,
    /// The column of row weights.
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,
    /// The column of query ids, for ranking. A LIBSVM file has `qid:` instead.
    #[arg(long, value_name = "COLUMN")]
    query: Option<String>,
    /// The column, or LIBSVM index, of the positions at which rows were shown, from 0. It needs `debias`.
    #[arg(long, value_name = "COLUMN")]
    pub position: Option<String>,
    /// Columns to leave out, separated by commas.
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Columns to read as categories even where they look like numbers or dates; or a label, to take each spelling for
    /// a class.
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    text: Vec<String>,
}

impl Columns {
    pub fn roles(&self, params: &Params) -> Roles {
        let mut roles = Roles::default();
        roles.label = (!self.label.is_empty()).then(|| self.label.join(","));
        roles.positive.clone_from(&self.positive);
        roles.weight.clone_from(&self.weight);
        roles.query.clone_from(&self.query);
        roles.position.clone_from(&self.position);
        roles.ignore.clone_from(&self.ignore);
        roles.text.clone_from(&self.text);
        roles.categorical.clone_from(&params.categorical);
        roles
    }
}
