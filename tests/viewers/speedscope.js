// Usage: node speedscope.js PACKAGE FILE
// Opens a file with speedscope's own importer, and prints a line of JSON for each profile that it
// makes: the total, the functions, and the innermost function of each stack in time order.
'use strict';
const fs = require('fs');
const path = require('path');

// The package has only the bundled app. Its last statement draws the page, and gives way here to
// one that hands out the function which the page calls with a file's bytes.
function loadImporter(directory) {
	const release = path.join(directory, 'dist/release');
	const bundle = fs.readdirSync(release).find(name => /^speedscope-.*\.js$/.test(name));
	const source = fs.readFileSync(path.join(release, bundle), 'utf8');
	const [, importer] =
		/async function ([\w$]+)\(\w,\w\)\{return\(await [\w$]+\)\.importProfilesFromArrayBuffer/
			.exec(source);
	const start = source.slice(0, source.lastIndexOf('console.log(`speedscope v'));
	const page = {
		window: {
			location: { hash: '', protocol: 'file:' },
			localStorage: {},
			addEventListener() {}
		},
		matchMedia: () => ({ matches: false, addEventListener() {} }),
		console: {...console, log() {} },
		result: {},
	};
	new Function(...Object.keys(page),
		     `${start}result.importer = ${importer};})();`)(...Object.values(page));
	return page.result.importer;
}

function describe(profile) {
	const functions = [];
	profile.forEachFrame(frame => functions.push({
		name: frame.name,
		file: frame.file ?? null,
		line: frame.line ?? null,
		self_ns: frame.getSelfWeight(),
		total_ns: frame.getTotalWeight(),
	}));
	return {
		name: profile.getName(),
		unit: profile.getWeightUnit(),
		total_ns: profile.getTotalNonIdleWeight(),
		order: profile.samples.map(node => node.frame.name).join('|'),
		functions,
	};
}

async function main([directory, file]) {
	const group = await loadImporter(directory)(file,
						    new Uint8Array(fs.readFileSync(file)).buffer);
	for (const profile of group.profiles)
		console.log(JSON.stringify(describe(profile)));
}

main(process.argv.slice(2));
