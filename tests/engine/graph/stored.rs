//! Saving and loading.

use ferroboost::Error;
use ferroboost::graph::ModuleTypes;

use super::*;

fn load(bytes: &[u8]) -> Result<Graph> {
    Graph::from_bytes(bytes, &ModuleTypes::default())
}

#[test]
fn a_loaded_graph_is_wired_alike_predicts_the_same_bits_and_trains_on() {
    let (mixed, folder, mask) = (Mixed::new(80), tempfile::tempdir().unwrap(), not(&every(4, 0, 80)));
    mixed.loss.set_mask(&mask).unwrap();
    let (mixed, path) = (mixed.trained(3), folder.path().join("graph.ferro"));
    mixed.graph.save(&path).unwrap();
    let loaded = Graph::load(&path, &ModuleTypes::default()).unwrap();
    assert_eq!(loaded.to_dot().unwrap(), mixed.graph.to_dot().unwrap());
    assert!(loaded.to_bytes().unwrap() == mixed.bytes());
    assert_eq!(only(loaded.predict(Nested::list(&mixed.data))), only(mixed.graph.predict(Nested::list(&mixed.data))));

    assert_refused!(try_trainer(&loaded, &mixed.data, ""), State, "`loss`", "had a mask");
    loaded.find("loss").unwrap().set_mask(&mask).unwrap();
    trainer(&loaded, &mixed.data, "").train(4).unwrap();
    let unbroken = Mixed::new(80);
    unbroken.loss.set_mask(&mask).unwrap();
    assert!(loaded.to_bytes().unwrap() == unbroken.trained(7).bytes());
}

#[test]
fn it_goes_on_with_other_data_and_holds_none() {
    let (mixed, new) = (Mixed::new(5000).trained(2), Mixed::data(9, 300));
    mixed.graph.forward(Nested::list(&mixed.data)).unwrap();
    assert!(mixed.bytes().len() < 3000);
    let loaded = load(&mixed.bytes()).unwrap();
    let loss = || values(&loaded.predict_at(&loaded.find("loss").unwrap(), Nested::list(&new)).unwrap())[0];
    let before = loss();
    trainer(&loaded, &new, "").train(5).unwrap();
    assert!(loss() < before && loaded.find("first").unwrap().model().unwrap().forest().rounds() == 7);
}

/// One of every stored kind.
fn fixture() -> (Graph, Vec<Data>) {
    let (Mixed { graph, data, .. }, [indices, known]) = (Mixed::new(24).trained(2), inputs());
    let (picked, square, both, dot, gaussian) =
        (Module::gather(), Module::mul(), Module::concat(), Module::dot(), Module::gaussian_nll());
    let edges = [
        (graph.as_module(), &picked),
        (&indices, &picked),
        (&picked, &square),
        (&picked, &square),
        (&picked, &both),
        (&square, &both),
    ];
    let outer = graph_of(
        &[&edges[..], &[(&both, &dot), (&both, &dot), (&both, &gaussian), (&known, &gaussian)]].concat(),
        &[&graph, &indices, &known],
        &dot,
    );
    outer.set_output(Nested::fields([("dot", &dot), ("nll", &gaussian)])).unwrap();
    graph.set_frozen(true).unwrap();
    (outer, [data, vec![column(&[5.0, 0.0, 5.0]), column(&[0.5, 1.0, 1.5])]].concat())
}

fn nested(data: &[Data]) -> Nested<&Data> {
    Nested::list([Nested::list(&data[..3]), (&data[3]).into(), (&data[4]).into()])
}

#[test]
fn the_committed_graph_is_what_every_machine_trains_and_still_opens() {
    let ((graph, data), path) = (fixture(), "tests/fixtures/graph-v1.ferro");
    crate::generated_files::check(path, &graph.to_bytes().unwrap());
    let loaded = Graph::load(path, &ModuleTypes::default()).unwrap();
    assert_eq!(each(loaded.forward(nested(&data))), each(graph.forward(nested(&data))));
}

#[test]
fn damaged_bytes_are_a_format_error_even_with_the_right_checksum() {
    let (graph, data) = fixture();
    let bytes = graph.to_bytes().unwrap();
    let (body, mut refused) = (bytes.len() - 4, 0);
    for at in 0..bytes.len() {
        assert_refused!(load(&bytes[..at]), Format);
        for flip in [1, 0x82] {
            let mut altered = bytes.clone();
            altered[at] ^= flip;
            assert_refused!(load(&altered), Format);
            let checksum = crc32fast::hash(&altered[..body]);
            altered[body..].copy_from_slice(&checksum.to_le_bytes());
            match load(&altered) {
                Ok(graph) => drop((
                    graph.forward(nested(&data)).and_then(|it| graph.backward(Nested::Absent).map(|_| it)),
                    graph.to_dot(),
                )),
                Err(Error::Format(_) | Error::State(_)) => refused += 1,
                Err(other) => panic!("byte {at}: {other:?}"),
            }
        }
    }
    assert!(refused > 300, "{refused}");
}
