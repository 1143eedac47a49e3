/* Fills the page in. */
'use strict';

const FEW_THREADS = 16;

function describeCuts() {
	const grains =
		[
			{ grain: capture.threadGrain, where: 'in threads' },
			{ grain: capture.cpuGrain, where: 'on CPUs' },
			{ grain: capture.pathGrain, where: 'on the critical path' },
		].filter(({ grain }) => grain)
			.map(({ grain, where }) => `${formatTime(grain)} ${where}`);
	const cuts = [];

	if (grains.length)
		cuts.push(`runs of spans shorter than ${grains.join(', ')} were merged`);
	if (capture.threadCount > threadLanes.length)
		cuts.push(`only ${threadLanes.length.toLocaleString('en')} of ` +
			  `${capture.threadCount.toLocaleString('en')} threads have rows`);
	if (capture.overflowed)
		cuts.push('some names and stacks were left out');
	if (!cuts.length)
		return '';
	return `To keep this page small, ${cuts.join('; ')}. Totals are exact. ` +
	       'Export with --from, --to or a filter for more detail.';
}

function legend() {
	const lanes = [...cpuLanes, ...threadLanes];
	const keys = STATES.filter((_, state) => lanes.some(lane => lane.times[state]))
			     .map(({ key, words, color }) => ({
					  words,
					  color: key === 'unknown' ?
							 `repeating-linear-gradient(135deg, ${
								 color} 0 1px, #fff 1px 4px)` :
							 color,
				  }));

	if (pathLane)
		keys.push({
			words: 'on the critical path',
			color: `linear-gradient(#fff 65%, ${PATH_COLOR} 0)`
		});
	if (capture.hasLoss)
		keys.push({ words: 'lost events', color: LOSS_COLOR });
	return keys.map(({ words, color }) => element('li', '', swatch(color), words));
}

/** The text of weft report, with the words that head its parts in bold. */
function report() {
	return capture.summary.split(/^(Capture|Trust|Time|Findings,.*|Next|THREAD .*)(?=\s)/m)
		.map((part, i) => i % 2 ? element('b', '', part) : part);
}

/** @param {number[]} finding */
function findingLine([name, task, start, end]) {
	const show = () => {
		const spot = laneOfTask.get(task)?.at((start + end) / 2);

		timeline.showAround(start, end);
		if (spot)
			timeline.reveal(spot);
	};

	return element('p', '', capture.names[name], button('Show the worst', show));
}

document.title = `weft: ${capture.title}`;
byId('title').textContent = capture.title;
byId('loss').hidden = !capture.hasLoss;
byId('cuts').textContent = describeCuts();
byId('findings').append(...capture.findings.map(findingLine));
byId('findings').hidden = !capture.findings.length;
byId('legend').append(...legend());
byId('report').append(...report());
if (!pathLane)
	byId('order').lastElementChild?.remove();
if (threadLanes.length > FEW_THREADS)
	field('order').value = pathLane ? 'path' : 'cpu';

/** @type {Timeline} */
const timeline = new Timeline(spot => showDetails(spot, timeline));

timeline.select(null);
new Flame();
