// Deeply inlined library code.
use std::collections::{ BTreeMap, HashMap };

fn main()
{
	let mut seed = 7u64;
	let mut total = 0;
    for
	    _ in 0..20
	    {
		    let mut seen : HashMap<String, u32> = HashMap::new ();
	for
		_ in 0..20_000
		{
			seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
			*seen.entry(format !("{:x}-{:.2}", seed >> 50, (seed >> 62) as f64 / 3.0)).or_default() += 1;
		}
	let sorted : BTreeMap<_, _> = seen.into_iter().collect();
	total += sorted.keys().filter(| key | key.contains('a')).count();
	    }
    println !("{total}");
}
