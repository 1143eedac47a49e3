/* The panel beside the timeline: the selected piece, or else what the time comes to. */
'use strict';

/**
 * Innermost first, as a debugger prints it.
 * @param {number} stack
 */
function stackList(stack) {
	const list = element('ol', 'stack');

	for (let at = stack; at; at = capture.frames[at][0]) {
		const [, name, flags] = capture.frames[at];
		const kind = flags & FRAME.note ? 'note' : flags & FRAME.kernel ? 'kernel' : '';

		list.append(element('li', kind,
				    capture.names[name] + (flags & FRAME.guessed ? '?' : '')));
	}
	return list;
}

/**
 * @param {string} tag
 * @param {{ns: number, whole: number, words: string, color: string}} share
 */
function shareLine(tag, { ns, whole, words, color }) {
	const meter = element('div', 'meter');

	meter.style.width = 100 * ns / whole + '%';
	meter.style.background = color;
	return element(tag, 'share', element('b', '', formatShare(ns, whole)), `${words} `,
		       element('span', 'quiet', formatTime(ns)), meter);
}

/** @param {number[]} times by state */
function stateShares(times) {
	const whole = times.reduce((sum, ns) => sum + ns);

	return STATES.map(({ words, color }, state) => ({ ns: times[state], whole, words, color }))
		.filter(share => share.ns)
		.sort((a, b) => b.ns - a.ns)
		.map(share => shareLine('div', share));
}

/**
 * @param {string} words
 * @param {() => void} action
 */
function button(words, action) {
	const made = element('button', '', words);

	made.onclick = action;
	return made;
}

function describeCapture() {
	if (!pathLane)
		return [element('h3', '', 'Time of all threads'), ...stateShares(capture.totals)];

	const whole = pathLane.total;
	const causes =
		capture.causes.filter(([ns], i) => !i || ns >= whole / 200).map(([
											ns, name,
											stack
										]) => {
			const share = { ns, whole, words: capture.names[name], color: PATH_COLOR };

			return stack ? element('details', '', shareLine('summary', share),
					       stackList(stack)) :
				       shareLine('div', share);
		});
	const hint = capture.causes.some(cause => cause[2]) ? ' Click one for its stack.' : '';

	return [
		element('h3', '', `Critical path: ${formatTime(whole)}`),
		element('p', 'quiet',
			`The chain of work and waits that set the command's time.${hint}`),
		element('h4', '', 'Top causes'),
		...causes,
	];
}

/**
 * @param {Spot} spot
 * @param {Timeline} view
 */
function describeWait(spot, view) {
	const absent = capture.hasStacks ? 'None was kept for this wait.' :
					   'Record with -g to get stacks.';
	const stack = [
		element('h4', '', 'Stack'),
		spot.stack ? stackList(spot.stack) : element('p', 'quiet', absent)
	];
	/* Half a nanosecond back is within what the waker did last. */
	const waking = spot.wakerLane?.at(spot.end - 0.5);

	if (spot.state === RUNNABLE)
		return stack;
	return [
		element('h4', '', 'Woken by'),
		element('p', 'waker', spot.waker || 'No wakeup was seen.'),
		...waking ? [button('Go to the waker', () => view.reveal(waking))] : [],
		...stack,
		...spot.wakerStack ?
			[element('h4', '', 'Stack of the waker'), stackList(spot.wakerStack)] :
			[],
	];
}

/**
 * @param {Spot} spot
 * @param {Timeline} view
 */
function describeSpot(spot, view) {
	const own = spot.inThread();
	const onCpu = spot.cpu >= 0 && spot.state <= RUNNABLE ? `, on CPU ${spot.cpu}` : '';
	const parts = [
		element('h3', '', spot.lane.name),
		element('p', '', spot.state < 0 ? '' : swatch(STATES[spot.state].color),
			element('b', '', formatTime(spot.ns)), ` ${spot.words}`),
		element('p', 'quiet',
			`From ${formatTime(spot.start, Math.max(spot.ns / 100, 1))}${onCpu}`),
		button('Zoom to it', () => view.fitSelected()),
		button('Close', () => view.select(null)),
	];

	if (own)
		parts.push(element('h4', '', 'Thread'), element('p', '', own.lane.name),
			   button('Go to the thread', () => view.reveal(own)));
	if (spot.state < 0) {
		const times = STATES.map(() => 0);

		forEachState(spot.piece, (state, ns) => times[state] = ns);
		parts.push(element('h4', '', 'These spans'), ...stateShares(times));
	} else if (spot.lane.thread && spot.state >= RUNNABLE && spot.state < UNKNOWN) {
		parts.push(...describeWait(spot, view));
	}
	return [...parts, element('h4', '', 'The whole row'), ...stateShares(spot.lane.times)];
}

/**
 * @param {Spot | null} spot
 * @param {Timeline} view
 */
function showDetails(spot, view) {
	/* A wait on the path is a thread's own, and that has the stack and the waker. */
	const own = spot?.lane === pathLane && spot?.inThread();
	const shown = own || spot;

	byId('details').replaceChildren(...shown ? describeSpot(shown, view) : describeCapture());
}
