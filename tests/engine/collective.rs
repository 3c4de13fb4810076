//! A ring of workers on this machine's loopback address.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use ferroboost::collective::{Collective, Ring};

use crate::common::assert_fails;

const PATIENCE: Duration = Duration::from_secs(60);

fn in_a_ring<T: Send>(size: usize, job: impl Fn(Ring) -> T + Sync) -> Vec<T> {
    let listeners = Vec::from_iter((0..size).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()));
    // A stranger's connection must be passed over.
    TcpStream::connect(listeners[0].local_addr().unwrap()).unwrap().write_all(&[7; 100]).unwrap();
    std::thread::scope(|scope| {
        let start = |rank: usize| {
            let (listener, next, job) = (&listeners[rank], listeners[(rank + 1) % size].local_addr().unwrap(), &job);
            scope.spawn(move || job(Ring::join([rank, size], listener, &[next], PATIENCE).unwrap()))
        };
        Vec::from_iter((0..size).map(start)).into_iter().map(|worker| worker.join().unwrap()).collect()
    })
}

fn add(sums: &mut [u8], more: &[u8]) {
    for (sum, more) in sums.as_chunks_mut().0.iter_mut().zip(more.as_chunks().0) {
        *sum = (u32::from_ne_bytes(*sum) + u32::from_ne_bytes(*more)).to_ne_bytes();
    }
}

#[test]
fn every_worker_gets_the_sum_the_parts_and_the_roots_bytes() {
    for size in [1, 2, 3, 5] {
        in_a_ring(size, |mut ring| {
            let rank = ring.rank();
            // The longest is more than the sockets' buffers hold.
            for len in [0, 1, 4, 7, 3_000_000 / (size * size) as u32] {
                let mut values = Vec::from_iter((0..len).map(|at| at * (rank as u32 + 1)));
                ring.all_reduce(bytemuck::cast_slice_mut(&mut values), 4, &add).unwrap();
                assert!(values.into_iter().eq((0..len).map(|at| at * (size * (size + 1) / 2) as u32)));

                let mut bytes = vec![rank as u8; len as usize];
                ring.broadcast(&mut bytes, size / 2).unwrap();
                assert!(bytes.iter().all(|&byte| usize::from(byte) == size / 2));
            }
            let parts = Vec::from_iter((0..size).map(|rank| rank * rank..rank * rank + rank));
            let mut bytes = vec![rank as u8; size * size];
            ring.all_gather(&mut bytes, &parts).unwrap();
            assert!(parts.into_iter().zip(0..).all(|(part, rank)| bytes[part].iter().all(|&byte| byte == rank)));
        });
    }
}

#[test]
fn a_worker_that_leaves_or_makes_another_call_fails_them_all() {
    for leaves in [true, false] {
        let outcomes = in_a_ring(4, |mut ring| match ring.rank() {
            2 if leaves => None,
            2 => Some(ring.broadcast(&mut [0; 16], 0)),
            _ => Some(ring.all_reduce(&mut [0; 16], 4, &add)),
        });
        outcomes.into_iter().flatten().for_each(|outcome| assert_fails(outcome, &["worker"]));
    }
}

#[test]
fn waiting_for_a_neighbour_ends() {
    let [own, other] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let joined = Ring::join([0, 2], &own, &[other.local_addr().unwrap()], Duration::from_millis(50));
    assert_fails(joined, &["worker 0 of 2", "timed out"]);
}

const TOKEN: &[u8] = b"sixteen or more bytes";

fn listeners() -> [TcpListener; 2] {
    [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
}

fn join_pair(rank: usize, listeners: &[TcpListener; 2], token: &[u8], patience: Duration) -> ferroboost::Result<Ring> {
    Ring::join_with_token([rank, 2], &listeners[rank], &[listeners[1 - rank].local_addr().unwrap()], token, patience)
}

#[test]
fn callers_without_the_token_neither_join_nor_hold_up_the_job() {
    let ([spare, _], listeners) = (listeners(), listeners());
    let address = listeners[0].local_addr().unwrap();
    // More than are kept waiting.
    let _silent = Vec::from_iter((0..100).map(|_| TcpStream::connect(address).unwrap()));
    let add_ranks = |rank: usize| {
        let mut value = (rank as u32 + 1).to_ne_bytes();
        join_pair(rank, &listeners, TOKEN, PATIENCE).unwrap().all_reduce(&mut value, 4, &add).unwrap();
        assert_eq!(u32::from_ne_bytes(value), 3);
    };
    std::thread::scope(|scope| {
        scope.spawn(|| add_ranks(0));
        let of_another_job = Ring::join_with_token([1, 2], &spare, &[address], b"the token of another job", PATIENCE);
        assert_fails(of_another_job, &["worker 1 of 2", "another token"]);
        assert_fails(Ring::join([1, 2], &spare, &[address], PATIENCE), &["another token"]);
        assert_fails(Ring::join_with_token([1, 3], &spare, &[address], TOKEN, PATIENCE), &["number of workers"]);
        add_ranks(1);
    });
}

#[test]
fn a_listener_without_the_token_is_refused_and_is_not_told_it() {
    let listeners = listeners();
    std::thread::scope(|scope| {
        let joining = scope.spawn(|| join_pair(0, &listeners, TOKEN, PATIENCE));
        let (mut caller, mut heard) = (listeners[1].accept().unwrap().0, [0; 64]);
        caller.write_all(&[1; 32]).unwrap();
        caller.read_exact(&mut heard).unwrap();
        assert!(!heard.windows(8).any(|part| TOKEN.windows(8).any(|it| it == part)));
        // The caller's own proof does not serve as the listener's.
        caller.write_all(&heard[32..]).unwrap();
        assert_fails(joining.join().unwrap(), &["worker 0 of 2", "another token"]);
    });
    assert_fails(join_pair(0, &listeners, b"short", PATIENCE), &["5 bytes", "16 or more"]);
}
