/* Fills the page in, binds the keys, and redraws whatever the address and the answers have changed. */
'use strict';

const ZOOM_STEP = 1.5;
const PAN_STEP = 0.2;

let isStale = false;

/** Once in the next frame, however often it is called. */
function refresh() {
	if (isStale)
		return;
	isStale = true;
	work.add(1);
	requestAnimationFrame(() => {
		isStale = false;
		selection.update();
		rows.arrange();
		timeline.update();
		loader.update();
		details.update();
		pane.update();
		field('order').value = rows.order;
		if (field('filter').value !== address.place.filter)
			field('filter').value = address.place.filter;
		work.add(-1);
	});
}

/** @param {PageData} page */
function describeCuts(page) {
	const grains = [
		{ grain: page.threadGrain, where: 'in threads' },
		{ grain: page.cpuGrain, where: 'on CPUs' }
	];
	const merged = grains.filter(({ grain }) => grain)
			       .map(({ grain, where }) => `${formatDuration(grain)} ${where}`);
	const cuts = [
		merged.length && `runs of spans shorter than ${merged.join(' and ')} were merged`,
		page.threadCount > page.threads.length &&
			`only ${formatCount(page.threads.length)} of ${
				formatCount(page.threadCount)} threads have rows`,
		page.droppedSamples && 'the times of samples were left out',
		documentData.overflowed && 'some names and stacks were left out',
	].filter(cut => cut);

	return cuts.length ?
		       `To keep this page small, ${
			       cuts.join('; ')}. Totals are exact, and weft view has every span.` :
		       '';
}

/** @param {RollData} data */
function showRoll({ hasLoss, read = 0, parts = 0 }) {
	const warnings = [
		hasLoss &&
			'Events were lost. The timeline marks where in red, and what is in doubt is unknown.',
		capture.truncated && 'The capture was cut short.',
	];

	byId('loss').textContent = warnings.filter(warning => warning).join(' ');
	byId('progress').textContent = read < parts ?
					       `Reading: ${Math.floor(100 * read / parts)}%` :
					       '';
}

function showHeading() {
	const part = scopeOptions({}).trim();

	document.title = `weft: ${capture.title}`;
	byId('title').textContent = byId('title').title = capture.title;
	byId('part').textContent = capture.before ? `compared with ${capture.before}` :
						    part && `only ${part}`;
	byId('cuts').textContent = documentData.page ? describeCuts(documentData.page) : '';
	byId('legend').append(...[...STATES, { key: 'path', words: 'path' }].map(
		({ key, words }) => element('li', '', swatch(key), words)));
}

/** Undoes one thing at a time. */
function undo() {
	const { activeElement } = document;

	hideTip();
	if (activeElement === byId('filter'))
		address.go({ filter: '' });
	else if (!pane.reset())
		select({});
	if (activeElement instanceof HTMLInputElement)
		activeElement.blur();
}

function togglePane() {
	document.body.classList.toggle('tall-pane');
}

/** @type {[string[], () => void][]} */
const KEYS = [
	[['w', '+', '='], () => timeline.zoom(1 / ZOOM_STEP)],
	[['s', '-'], () => timeline.zoom(ZOOM_STEP)],
	[['a', 'arrowleft'], () => timeline.pan(-PAN_STEP)],
	[['d', 'arrowright'], () => timeline.pan(PAN_STEP)],
	[['0'], () => timeline.showAll()],
	[['f'], () => timeline.fitSelection()],
	[['j', 'arrowdown'], () => rows.step(1)],
	[['k', 'arrowup'], () => rows.step(-1)],
	[['n'], () => stepSpan(1)],
	[['p'], () => stepSpan(-1)],
	[
		['r'], () => select({
			       task: address.place.task,
			       start: address.place.from,
			       end: address.place.to
		       })
	],
	[['g'], goToWaker],
	[[']'], () => stepProcess(1)],
	[['['], () => stepProcess(-1)],
	[['/'], () => byId('filter').focus()],
	[['m'], togglePane],
	[['?'], () => byId('help').toggleAttribute('open')],
];

/** @param {KeyboardEvent} event */
function onKey(event) {
	const key = event.key.toLowerCase(), binding = KEYS.find(([keys]) => keys.includes(key));
	const focused = document.activeElement;

	if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey)
		return;
	if (key === 'escape') {
		undo();
	} else if (!binding || focused?.matches('input, select') ||
		   (key.startsWith('arrow') && focused?.closest('#details, #body'))) {
		return;
	} else {
		binding[1]();
	}
	event.preventDefault();
}

/** @param {boolean} hasJumped as by Back, so that the rows are not where they were */
function onAddress(hasJumped) {
	if (hasJumped) {
		rows.wantedAtTop = address.place.top;
		rows.wanted = address.place.top ? 0 : address.place.task;
		rows.anchor = undefined;
		rows.scroller.scrollTop = address.place.top ? rows.scroller.scrollTop : 0;
	}
	refresh();
}

showHeading();
address.onChange = onAddress;
document.onkeydown = onKey;
byId('filter').oninput = () => address.move({ filter: field('filter').value });
byId('order').onchange = () => address.go({ order: field('order').value });
byId('zoom-in').onclick = () => timeline.zoom(1 / 2);
byId('zoom-out').onclick = () => timeline.zoom(2);
byId('zoom-all').onclick = () => timeline.showAll();
byId('enlarge').onclick = togglePane;
new ResizeObserver(refresh).observe(rows.scroller);
matchMedia('(prefers-color-scheme: dark)').onchange = refresh;
onAddress(true);
loader.askForRoll();
