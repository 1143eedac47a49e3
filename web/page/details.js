/* The panel beside the timeline: the selection, or else what the capture comes to. */
'use strict';

const FINDINGS_SHOWN = 3;

/** @param {number} result */
function formatResult(result) {
	if (result < 0 && capture.errors[-result])
		return `${result} (${capture.errors[-result]})`;
	/* So large a one is an address. */
	return result >= 2 ** 32 ? `0x${result.toString(16)}` : String(result);
}

/**
 * @param {SpanData} span
 * @param {number} task
 */
function describeCall({ piece, callStart, callEnd }, task) {
	const result = piece.result === null ? ', whose result was not seen' :
					       ` = ${formatResult(piece.result)}`;
	const line = element('p', 'call', element('code', '', piece.call), result);

	if (callStart !== undefined && callEnd !== undefined)
		line.append(`, in ${formatDuration(callEnd - callStart)} `,
			    button('Select the call',
				   () => reveal({ task, start: callStart, end: callEnd }, 'pan')));
	return line;
}

/** @param {Piece} piece */
function wakerName(piece) {
	return threadOf(piece.wakerTask) ? threadName(piece.wakerTask) : piece.waker;
}

/** @param {Piece} piece */
function describeHolders({ holders, ns: whole }) {
	const rest = holders.reduce((ns, holder) => ns - holder.ns, whole);
	const all = rest ? [...holders, { name: 'others, or not seen', ns: rest }] : holders;

	return all.map(
		({ name, ns }) => shareLine('div', { ns, whole, words: name, color: 'runnable' }));
}

/** @param {Piece} piece */
function describeEnding(piece) {
	if (piece.holders.length)
		return [element('h4', '', 'Who had the CPU'), ...describeHolders(piece)];
	if (!isWait(piece.state))
		return [];
	if (!piece.waker)
		return [element('p', 'waker', 'No wakeup was seen.')];
	return [element('p', 'waker', `Woken by ${wakerName(piece)} `,
			threadOf(piece.wakerTask) ? button('Go to the waker', goToWaker) : '')];
}

/** @param {SpanData} span */
function describeSpan(span) {
	const { piece } = span;
	const cpu = piece.cpu >= 0 && piece.state <= RUNNABLE ? `, on CPU ${piece.cpu}` : '';

	return [
		element('p', 'span', piece.spans > 1 ? '' : swatch(STATES[piece.state].key),
			element('b', '', formatDuration(piece.ns)), ` ${piece.words}`),
		quiet(`From ${formatSeconds(piece.start)} to ${formatSeconds(piece.end)}${cpu}`),
		...piece.spans > 1 ? stateShares(piece.times) : [],
		...piece.call ? [describeCall(span, address.place.task)] : [],
		...describeEnding(piece),
	];
}

/** @param {Piece} piece */
function describeStacks(piece) {
	const absent = capture.hasStacks ? 'No stack was kept for this wait.' :
					   'Record with -g to get stacks.';

	return [
		...stackList('Its stack', piece.stack),
		...isWait(piece.state) && !piece.stack.length ? [quiet(absent)] : [],
		...stackList('The stack of its waker', piece.wakerStack),
	];
}

/**
 * For a waker, whose time during a wait is selected.
 * @param {Piece} wait
 */
function describeWaking(wait) {
	const { woke } = address.place;
	const back = button('Back to the wait',
			    () => reveal({ task: woke, at: wait.start }, 'pan'));

	return [
		element('p', 'waker',
			`At the end of this it woke ${threadName(woke)}, which was ${wait.words}. `,
			back),
		...stackList('Where it woke that', wait.wakerStack),
	];
}

/** @param {Question<TimesData>} question */
function describeTimes({ answer }) {
	if (!answer)
		return [];
	return [element('div', 'times', ...answer.failed ? [] : stateShares(answer.times),
			...notesOf(answer))];
}

/** @param {Thread} thread */
function describeThread(thread) {
	const command = commandOf(thread), parent = parentName(thread);
	const toParent = threadOf(thread.parent) ?
				 button('Go to it', () => reveal({ task: thread.parent }, 'pan')) :
				 '';

	return element('section', 'about', element('h3', '', 'The thread'),
		       element('p', '',
			       `It ${describeLife(thread)}, from ${formatSeconds(thread.start)}.`,
			       thread.pid ? ` Its pid is ${thread.pid}.` : ''),
		       ...command ? [element('code', 'arguments', command)] : [],
		       ...parent ? [element('p', '', `Started by ${parent} `, toParent)] : []);
}

function describeExtent() {
	const { start, end, at, task } = address.place, { answer } = selection.span;

	if (at >= 0 && answer)
		return answer.failed ? notesOf(answer) : describeSpan(answer);
	if (start < 0)
		return [quiet(at >= 0 || !task ? '…' : 'All of its time')];

	const isCall = answer?.callStart === start && (answer.callEnd ?? capture.to) === end;

	return [
		element('p', 'span', element('b', '', formatDuration(end - start)),
			` from ${formatSeconds(start)} to ${formatSeconds(end)}`),
		...isCall ? [describeCall({ piece: answer.piece }, task)] : []
	];
}

function selectionTitle() {
	const { task, request, goroutine } = address.place;

	if (request)
		return `Request ${request}`;
	if (goroutine)
		return `Goroutine ${goroutine}`;
	return task ? threadName(task) : 'All threads';
}

function selectionButtons() {
	const line = element('p', 'actions', button('Zoom to it', () => timeline.fitSelection()));

	if (selection.path && selection.path.stretches.size > 1 && rows.order !== 'alone')
		line.append(button('Only its path', () => address.go({ order: 'alone' })));
	if (overview.criticalPath?.stretches.has(address.place.task))
		line.append(button('Next process on the critical path', () => stepProcess(1)));
	return line;
}

function describeSelection() {
	const { task, woke, at, request } = address.place, thread = threadOf(task);
	const close = button('×', () => select({})),
	      wait = woke ? selection.span.answer?.piece : undefined;
	const isBusiest = !task && !request && selection.whyParams.task;
	const bothFailed = selection.times.answer?.failed && selection.why.answer?.failed;

	close.className = 'close';
	close.setAttribute('aria-label', 'Select nothing');
	return [
		element('h2', '', selectionTitle(), close),
		...describeExtent(),
		selectionButtons(),
		...wait ? describeWaking(wait) : [],
		...at < 0 && !bothFailed ? describeTimes(selection.times) : [],
		...isBusiest ? [quiet(`The thread that slept least in this range is ${
				       threadName(Number(isBusiest))}.`)] :
			       [],
		...selection.why.key ? [describeWhy(selection.why, selection.whyParams)] : [],
		...selection.piece ? describeStacks(selection.piece) : [],
		...thread ? [describeThread(thread)] : [],
	];
}

function describeFindings() {
	const { answer } = overview.findings;

	if (!answer)
		return [quiet('Looking…')];
	if (answer.failed)
		return notesOf(answer);

	const lines = recordsOf(answer.table)
			      .slice(0, FINDINGS_SHOWN)
			      .map(finding => element('p', 'finding', `${finding.summary} `,
						      button('Show the worst',
							     () => reveal(targetOfFinding(finding),
									  'fit'))));

	return lines.length ? lines : [quiet('Nothing stands out.')];
}

function describeCapture() {
	const { why } = overview;

	return [
		element('h2', '', 'Findings'),
		...describeFindings(),
		...why.answer && !why.answer.failed ? [describeWhy(why, {})] : [],
		...overview.times.answer ? [element('h3', '',
						    capture.filter ? 'The time of these threads' :
								     'The time of all threads')] :
					   [],
		...describeTimes(overview.times),
		quiet('Click a span or a name, or drag along the axis, to ask why.'),
	];
}

const details = {
	/** @type {unknown[]} what it was last made from */
	basis: [],

	/** The focus stays in the panel, although the button that had it is gone. */
	update() {
		const panel = byId('details'), { place } = address;
		const chosen =
			[place.task, place.at < 0 ? place.start : place.at, place.request].join();
		const questions = selection.exists ?
					  [selection.span, selection.times, selection.why] :
					  [overview.findings, overview.why, overview.times];
		const basis = [
			chosen, place.end, place.order, roll.version, overview.criticalPath,
			selection.why.key, ...questions.map(question => question.answer)
		];
		const hadFocus = panel.contains(document.activeElement);

		if (basis.every((each, i) => each === this.basis[i]))
			return;
		panel.replaceChildren(...selection.exists ? describeSelection() :
							    describeCapture());
		if (chosen !== this.basis[0])
			panel.scrollTop = 0;
		if (hadFocus)
			panel.focus({ preventScroll: true });
		this.basis = basis;
	},
};
