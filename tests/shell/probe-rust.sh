#!/usr/bin/env bash
# probe: Rust names as the source writes them
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/probe.sh"
rustc --version >/dev/null 2>&1 || skip "rustc is not installed"
own_probes
cat >shop.rs <<'END'
mod store {
    pub struct Till { pub sum: i64 }
    pub trait Close { fn close(&mut self, hour: i32); }
    impl Till {
        #[inline(never)]
        pub fn ring(&mut self, cents: i64) { self.sum += cents; }
    }
    impl Close for Till {
        #[inline(never)]
        fn close(&mut self, hour: i32) { self.sum -= hour as i64; }
    }
}
use store::Close;
#[inline(never)]
fn weigh<T>(_unit: T, label: &str, grams: &[i32]) -> (usize, i32) { (label.len(), grams[0]) }
fn main() {
    let mut till = store::Till { sum: 5 };
    till.ring(250);
    till.close(18);
    weigh(1u8, &"pears"[..4], &[5, 6]);
    weigh(1i64, "fig", &[7, 8]);
}
END
rustc -g shop.rs
add_probes -x shop -- 'ring=store::Till::ring cents self.sum' 'close=Till::close hour self.sum' \
	'generic=weigh<u8> second=grams[1]'
run_probed ./shop
expect_hits ring 'cents=250 sum=5'
expect_hits close 'hour=18 sum=255'
expect_hits generic 'second=6'
expect_refusal 234 'does not end in a NUL' -x shop -D 'weigh label.data_ptr:string'
expect_refusal 234 'one register cannot hold' -x shop -D "weigh%return \$retval"
