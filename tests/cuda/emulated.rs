//! What only the emulator can show: a round's traffic, and what happens when the machine fails or lacks something.

use std::cell::Cell;
use std::process::Command;

use ferroboost::{Booster, Error, TRAINING_SET};

use crate::common::Table;
use crate::device::{EMULATOR, EMULATOR_FOLDER, assert_same, boosters, on};

/// As in emulator/driver.cpp.
#[repr(C)]
struct Gauges {
    launches: Cell<i64>,
    waits: Cell<i64>,
    bytes_up: Cell<i64>,
    bytes_down: Cell<i64>,
    contexts: Cell<i64>,
    free_bytes: Cell<i64>,
    failing_launch: Cell<i64>,
    is_lost: Cell<i64>,
}

/// This thread's.
fn gauges() -> &'static Gauges {
    // SAFETY: that is the function's type, and the gauges can't leave the thread that they last as long as.
    unsafe { &*EMULATOR[0].get::<extern "C" fn() -> *const Gauges>("emulator_gauges").unwrap()() }
}

#[test]
fn after_the_first_round_nothing_crosses_for_each_row() {
    let (table, gauges, depth) = (Table::random(1, 30_000, 3, 50).with_classes(), gauges(), 4);
    let (data, free_bytes) = (table.dataset(None, ""), gauges.free_bytes.get());
    let mut booster =
        Booster::new(&data, &on("cuda", &format!("objective=logistic growth=depth max_depth={depth}"))).unwrap();
    booster.train(1).unwrap();
    let traffic = || [&gauges.launches, &gauges.waits, &gauges.bytes_up, &gauges.bytes_down].map(Cell::take);
    assert!(traffic()[2] > 30_000 * 3);

    booster.train(1).unwrap();
    let [launches, waits, up, down] = traffic();
    assert!(launches <= 5 * depth + 4 && waits <= depth + 4 && up + down < 10_000, "{launches} {waits} {up} {down}");
    for expected in [30_000 * 8, 0] {
        booster.scores(TRAINING_SET).unwrap();
        assert_eq!(traffic()[3], expected);
    }
    drop(booster);
    assert_eq!([gauges.free_bytes.get(), gauges.contexts.get()], [free_bytes, 0]);
}

#[test]
fn a_lack_of_memory_gives_the_size_and_leaves_the_booster_usable() {
    let (data, gauges) = (Table::random(1, 20_000, 3, 50).dataset(None, ""), gauges());
    let mut both = boosters(&data, "max_leaves=4");
    gauges.free_bytes.set(500_000);
    let Err(Error::Resources(message)) = both[1].train(1) else { panic!("it should not fit") };
    assert_eq!(gauges.free_bytes.get(), 500_000);

    both[1].set_params(&on("cpu", "max_leaves=4")).unwrap();
    both.iter_mut().for_each(|booster| booster.train(1).unwrap());
    assert_same(&both, "on the processor");

    let needed: i64 = message.split(' ').find_map(|word| word.parse().ok()).expect(&message);
    both[1].set_params(&on("cuda", "max_leaves=4")).unwrap();
    gauges.free_bytes.set(needed - 1);
    assert!(both[1].train(1).is_err());
    gauges.free_bytes.set(needed);
    both.iter_mut().for_each(|booster| booster.train(1).unwrap());
    assert_same(&both, "with just enough");
}

#[test]
fn a_round_that_fails_at_any_launch_leaves_no_trace() {
    let (data, gauges) = (Table::random(1, 200, 2, 20).graded().dataset(None, ""), gauges());
    let mut both = boosters(&data, "objective=softmax max_leaves=3");
    both.iter_mut().for_each(|booster| booster.train(1).unwrap());
    for launch in 0.. {
        gauges.failing_launch.set(gauges.launches.get() + launch);
        let Err(error) = both[1].train(1) else {
            assert!(launch > 40);
            break;
        };
        assert!(error.to_string().starts_with("the GPU failed to launch"), "{error}");
        assert_same(&both, "after a failure");
    }
    both[0].train(1).unwrap();
    assert_same(&both, "at last");
}

#[test]
fn the_finished_rounds_outlive_the_device() {
    let (data, gauges) = (Table::random(1, 200, 2, 20).dataset(None, ""), gauges());
    for tries_a_round in [true, false] {
        let mut both = boosters(&data, "max_leaves=3");
        both.iter_mut().for_each(|booster| booster.train(2).unwrap());
        gauges.is_lost.set(1);
        match tries_a_round {
            true => assert!(both[1].train(1).is_err()),
            false => both[1].set_params(&on("cpu", "max_leaves=3")).unwrap(),
        }
        assert_same(&both, "lost");
        assert!(both[0].checkpoint().unwrap().to_bytes().unwrap() == both[1].checkpoint().unwrap().to_bytes().unwrap());
        gauges.is_lost.set(0);
    }
}

/// Each case runs in a process of its own, which has only the libraries that it is given.
#[test]
fn the_first_thing_that_the_machine_lacks_is_named() {
    if let Ok(expected) = std::env::var("EXPECTED_ERROR") {
        let data = Table::random(1, 50, 2, 9).dataset(None, "");
        let message = Booster::new(&data, &"device=cuda".parse().unwrap()).unwrap_err().to_string();
        return expected.split('|').for_each(|part| assert!(message.contains(part), "{message}"));
    }
    let nvrtc = |version| vec![("FERRO_NVRTC", EMULATOR_FOLDER.to_str().unwrap()), ("EMULATED_NVRTC", version)];
    let mut cases = vec![
        (vec![("EMULATED_DEVICES", "0"), ("FERRO_NVRTC", "/absent")], "no CUDA device"),
        (vec![("FERRO_NVRTC", "/absent")], "NVRTC|FERRO_NVRTC=/absent|pip install nvidia-cuda-nvrtc-cu12"),
        (nvrtc("11"), "version 11 is older than 12"),
        (nvrtc("13"), "version 13 is newer than the driver's 12"),
    ];
    // SAFETY: loading a driver has no effect until it is started.
    if unsafe { libloading::Library::new("libcuda.so.1") }.is_err() {
        cases.push((vec![("LD_LIBRARY_PATH", "/absent")], "NVIDIA's driver"));
    }
    for (variables, expected) in cases {
        let output = Command::new(std::env::current_exe().unwrap())
            .arg(std::thread::current().name().unwrap())
            .env("LD_LIBRARY_PATH", &*EMULATOR_FOLDER)
            .envs(variables)
            .env("EXPECTED_ERROR", expected)
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains("ok. 1 passed"), "{report}");
    }
}
