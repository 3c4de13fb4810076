//! `--report`.

use crate::Folder;

fn page(folder: &Folder, line: &str) -> (String, String) {
    let stdout = folder.succeed(&format!("{line} --report page.html")).0;
    let page = String::from_utf8(folder.read("page.html")).unwrap();
    for unwanted in ["NaN", "inf ", "<script", "href", "src=", "url(", "http"] {
        assert!(!page.contains(unwanted), "{unwanted} after {line}");
    }
    (stdout, page)
}

#[test]
fn a_report_shows_the_metrics_and_every_row_without_changing_the_model() {
    let folder = Folder::new();
    let train = "train data.csv --label late --holdout 0.25 --rounds 9";
    folder.succeed(&format!("{train} --model plain"));
    let (stdout, text) = page(&folder, &format!("{train} --model m"));
    assert!(folder.read("m") == folder.read("plain") && stdout.lines().count() == 4);
    for (name, value) in stdout.lines().filter_map(|line| line.rsplit_once(' ')) {
        assert!(text.contains(&format!("<dt>{name}</dt><dd>{value}</dd>")), "{name}");
    }
    let paths = |class: &str| {
        let opening = format!("<path class=\"{class}\" d=\"");
        Vec::from_iter(text.split(&opening).skip(1).map(|rest| rest.split_once('"').unwrap().0))
    };
    let points = |path: &&str| path.matches(['M', 'L']).count();
    assert_eq!(Vec::from_iter(paths("curve validation").iter().chain(&paths("curve training")).map(points)), [9; 4]);
    assert_eq!(paths("dots validation").iter().map(points).next(), Some(150));
    folder.fail(&format!("{train} --model m --report m"), "would overwrite");
}

#[test]
fn names_stay_text_and_odd_models_get_a_page() {
    let folder = Folder::new();
    let line = |row: usize| format!("{0},<script>{1},<script>{1}\n", ["inf", "", "1e300", "1"][row % 4], row % 3);
    folder
        .write("odd.csv", &format!("\"a\"\"<script>\",</title><script>,y\n{}", String::from_iter((0..120).map(line))));
    let text = page(&folder, "train odd.csv --rounds 2 --model m").1;
    assert!(text.contains("&lt;/title&gt;&lt;script&gt;") && text.contains("Class &lt;script&gt;2"));
    assert!(page(&folder, "eval m odd.csv").1.contains("120 rows of the file"));
    assert!(page(&folder, "cv data.csv --label late --rounds 3").1.contains("class=\"band validation\""));
    let train = "train data.csv --label size --rounds 1 --model m";
    assert!(page(&folder, &format!("{train} min_gain=1e30")).1.contains("No feature changes the score"));
    assert!(page(&folder, &format!("{train} linear_leaves=true")).1.contains("There are none"));
    assert!(!page(&folder, &format!("{train} booster=linear --ignore colour,late")).1.contains("Share of the gain"));
}
