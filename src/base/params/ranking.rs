//! The choices that ranking offers.

use crate::base::param_syntax::choice;

choice! {
    /// How a label becomes a gain in NDCG.
    Gain {
        /// 2^label - 1.
        Exponential = "exponential",
        /// The label itself.
        Linear = "linear",
    }
}

choice! {
    /// Which pairs of a query's documents are compared.
    PairMethod {
        /// Every pair with a member among the first `rank_truncation` ranks.
        TopK = "topk",
        /// For each document, `rank_partners` random partners with another label.
        Mean = "mean",
    }
}

choice! {
    /// How a ranker corrects for where documents were shown.
    Debias {
        /// It does not.
        None = "none",
        /// Unbiased LambdaMART: each pair is divided by two learnt propensities.
        Pairwise = "pairwise",
        /// A learnt offset for each position is added to the scores in training.
        Additive = "additive",
    }
}

choice! {
    /// What a ranking metric makes of a query with nothing relevant.
    EmptyQueries {
        /// It is left out of the mean.
        Skip = "skip",
        /// It scores 0.
        Zero = "zero",
        /// It scores 1.
        One = "one",
    }
}

choice! {
    /// What a ranking metric makes of documents with equal scores.
    RankTies {
        /// It is the mean over all their orders.
        Mean = "mean",
        /// They keep the order of their rows, as in XGBoost and LightGBM.
        Rows = "rows",
    }
}
