// Makes V8 compile many functions, and runs them over JSON and regular expressions.
let total = 0;
for (let round = 0; round < Number(process.argv[2]); round++) {
	const step = new Function("rows", `return rows.map(function scale${round}(row) { return { ...row, size: row.size * ${round} % 977 }; })`);
	let rows = Array.from({ length: 500 }, (_, size) => ({ size, name: size.toString(36) }));
	for (let pass = 0; pass < 20; pass++)
		rows = step(rows).sort((a, b) => a.size - b.size);
	total += JSON.parse(JSON.stringify(rows).replace(/"name":"(\w)/g, '"label":"$1')).length;
}
console.log(total);
