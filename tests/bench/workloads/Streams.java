// Keeps the JVM's own C++ busy: its compilers, its collector and its class loader.
import java.util.*;
import java.util.stream.*;

public class Streams {
	public static void main(String[] arguments) {
		long total = 0;
		for (int round = 0; round < Integer.parseInt(arguments[0]); round++) {
			Map<Integer, List<String>> groups = new Random(round).ints(100_000).mapToObj(Integer::toHexString)
				.collect(Collectors.groupingBy(word -> word.hashCode() % 999, TreeMap::new, Collectors.toList()));
			total += groups.values().stream().mapToLong(words -> String.join(",", words).split("a+").length).sum();
		}
		System.out.println(total);
	}
}
