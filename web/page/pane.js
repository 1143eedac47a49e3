/* The tabs beneath the timeline: profiles, which follow it, and tables, which lead into it. */
'use strict';

/* A profile waits for a zoom to come to rest. */
const FOLLOW_MS = 200;

/** @type {Record<string, string>} */
const KIND_TITLES = {
	'wall': 'Wall time',
	'on-cpu': 'On a CPU',
	'off-cpu': 'Off CPU',
	'wakers': 'By waker',
	'calls': 'Traced calls',
};

/**
 * @typedef {object} Tab
 * @property {string} title
 * @property {string} route
 * @property {'flame' | 'table' | 'text'} shows
 * @property {(kind: string) => string} command
 * @property {string} [table] its name, for the route of tables
 * @property {TableLooks} [looks]
 * @property {boolean} [isAbsent]
 */

/**
 * @param {string} title
 * @param {string} table
 * @param {(record: TableRecord) => Target} target
 * @param {Record<string, string>} [titles]
 * @returns {Tab}
 */
function tableTab(title, table, target, titles) {
	return {
		title,
		route: 'table',
		shows: 'table',
		table,
		command: () => TABLE_COMMANDS[table],
		looks: { titles, choose: record => reveal(target(record), 'fit') },
		isAbsent: (table === 'requests' || table === 'endpoints') && !capture.hasSockets,
	};
}

/** @param {string} kind */
function diffCommand(kind) {
	return `diff --${kind}`;
}

/** @type {Record<string, Tab>} */
const TABS = {
	flame: {
		title: 'Flame graph',
		route: 'profile',
		shows: 'flame',
		command: kind => kind === 'calls' ? 'calls --tree' : `stacks --${kind}`
	},
	functions: {
		title: 'Functions',
		route: 'profile',
		shows: 'table',
		command: kind => kind === 'calls' ? 'calls' : `stacks --flat --${kind}`,
		looks: {
			choose: record => address.go({
				tab: 'flame',
				sort: '',
				frame: '',
				search: String(record.function)
			})
		},
	},
	findings: tableTab('Findings', 'findings', targetOfFinding, {
		kind: 'KIND',
		lost_ns: 'LOST',
		count: 'COUNT',
		max_ns: 'MAX',
		max_at_ns: 'MAX AT',
		summary: 'WHAT'
	}),
	threads: tableTab('Threads', 'threads', row => ({ task: Number(row.task) })),
	processes: tableTab('Processes', 'processes', row => ({ task: Number(row.task) })),
	requests: tableTab('Requests', 'requests',
			   row => ({
				   ...targetOf(row.task, row.start_ns, row.total_ns),
				   request: Number(row.id)
			   })),
	endpoints: tableTab('Endpoints', 'endpoints',
			    row => ({
				    ...targetOf(row.max_task, row.max_at_ns, row.max_ns),
				    request: Number(row.max_id)
			    })),
	syscalls: tableTab('Syscalls', 'syscalls',
			   row => targetOf(row.max_task, row.max_at_ns, row.max_ns)),
	summary: { title: 'Summary', route: 'summary', shows: 'text', command: () => 'report' },
	comparison: {
		title: 'Comparison',
		route: 'comparison',
		shows: 'text',
		command: diffCommand,
		isAbsent: !capture.before
	},
	changes: {
		title: 'Changes',
		route: 'comparison',
		shows: 'table',
		command: kind => `${diffCommand(kind)} --csv`,
		looks: {
			titles: {
				kind: 'KIND',
				before_ns: 'BEFORE',
				after_ns: 'AFTER',
				change_ns: 'CHANGE',
				statistic: 'OF',
				comm: 'COMM',
				name: 'NAME'
			},
			types: { change_ns: 'change' },
		},
		isAbsent: !capture.before,
	},
	difference: {
		title: 'Flame diff',
		route: 'compared-profile',
		shows: 'flame',
		command: kind => `${diffCommand(kind)} --svg diff.svg`,
		isAbsent: !capture.before
	},
};

/** @typedef {ProfileData & {text: string}} PaneData */

class Pane {
	constructor() {
		/** @type {Question<PaneData>} */
		this.question = new Question();
		/** @type {Flame | null} */
		this.flame = null;
		/** @type {Set<Tab>} those with more rows than are sent, which the server has to sort */
		this.longTabs = new Set();
		this.follower = new Delay(FOLLOW_MS, () => this.ask());
		/** The address of what is to be asked. */
		this.wanted = '';
		/** @type {unknown[]} what the body was last made from */
		this.basis = [];

		for (const [id, tab] of Object.entries(TABS).filter(([, each]) => !each.isAbsent)) {
			const made = button(tab.title,
					    () => address.go({ tab: id, sort: '', frame: '' }));

			made.id = `tab-${id}`;
			made.setAttribute('role', 'tab');
			byId('tabs').append(made);
		}
		byId('kind').append(
			...capture.kinds.map(kind => new Option(KIND_TITLES[kind], kind)));
		byId('kind').onchange = () => address.go({ kind: field('kind').value, frame: '' });
		byId('search').oninput = () => address.move({ search: field('search').value });
	}

	get id() {
		const { tab } = address.place;

		return Object.keys(TABS).includes(tab) && !TABS[tab].isAbsent ? tab :
										FIRST_PLACE.tab;
	}

	get tab() {
		return TABS[this.id];
	}

	/** weft diff has no view by waker. */
	get kind() {
		return this.tab.route !== 'profile' && address.place.kind === 'wakers' ?
			       'off-cpu' :
			       address.place.kind;
	}

	/** A profile is of the selection, or else of what the timeline shows. Null if that is nothing yet. */
	get scope() {
		const { from, to, filter } = address.place;

		if (this.tab.route !== 'profile')
			return {};
		if (selection.exists)
			return selection.scope;
		if (!roll.isComplete || (filter.trim() && !rows.matching.length))
			return null;
		return scopeParams(filter.trim() ?
					   rows.matching.map(lane => lane.thread?.task).join() :
					   0,
				   from, to);
	}

	/** @returns {Params | null} */
	get params() {
		const { tab, scope } = this, { sort } = address.place;
		const isSorted = isLive && this.longTabs.has(tab) && /^\w+:(asc|desc)$/.test(sort);

		return scope && {
			...tab.table ? { name: tab.table } : {},
			...tab.table || tab.route === 'summary' ? {} : { kind: this.kind },
			...scope,
			...isSorted ? { sort } : {},
		};
	}

	describeScope() {
		const { from, to, filter, start, end } = address.place;
		const whose = filter.trim() ? `the threads that match "${filter.trim()}"` :
					      'all threads';
		const during = (/** @type {number} */ a, /** @type {number} */ b) =>
			`, for ${formatDuration(b - a)} from ${formatInstant(a, (b - a) / 100)}`;

		if (this.tab.table)
			return scopeOptions({}) ? 'Of all that this page has.' :
						  'Of the whole capture.';
		if (this.tab.route !== 'profile')
			return '';
		if (selection.exists)
			return `Of the selection: ${
				address.place.task ?
					threadName(address.place.task) :
					'all threads'}${start < 0 ? '' : during(start, end)}.`;
		return `Of ${
			capture.filter && !filter.trim() ?
				`the threads of${capture.filter}` :
				whose}${to - from < capture.duration ? during(from, to) : ''}.`;
	}

	ask() {
		const { tab, params } = this;

		if (params)
			this.question.ask(tab.route, params);
	}

	/** @param {PaneData & Answer} answer */
	makeBody(answer) {
		const { tab } = this;

		if (tab.shows === 'text')
			return [element('pre', '', answer.text)];
		if (tab.shows === 'flame') {
			this.flame = new Flame(answer, tab.route !== 'profile');
			return [this.flame.element];
		}

		const { rows: all, more } = answer.table;
		const sorted = !isLive && address.place.sort ? ', which were then sorted' : '';

		if (more && !this.longTabs.has(tab)) {
			this.longTabs.add(tab);
			refresh();
		}
		if (!all.length)
			return [quiet('There are none.')];
		return [
			tableElement(answer.table, tab.looks ?? {}),
			...more ? [quiet(`These are the first ${formatCount(all.length)} rows${
					  sorted}. The command has all.`)] :
				  []
		];
	}

	/**
	 * The last answer stays, dimmed, while the same tab waits for the next.
	 * @param {(PaneData & Answer) | null} answer
	 */
	showBody(answer) {
		const body = byId('body'),
		      basis = [this.id, answer, address.place.sort, !this.scope && roll.isComplete];
		const focused = body.contains(document.activeElement) ? document.activeElement?.id :
									'';

		body.classList.toggle('stale', !answer);
		if (basis.every((each, i) => each === this.basis[i]) ||
		    (!answer && this.scope && basis[0] === this.basis[0]))
			return;
		this.basis = basis;
		this.flame = null;
		if (answer)
			body.replaceChildren(...notesOf(answer),
					     ...answer.failed ? [] : this.makeBody(answer));
		else
			body.replaceChildren(quiet(this.scope || selection.exists ?
							   'Reading…' :
							   rows.describeAbsence() || 'Reading…'));
		if (focused)
			byId(focused)?.focus();
	}

	update() {
		const { tab, params } = this, wanted = params ? addressOf(tab.route, params) : '';

		if (wanted !== this.wanted) {
			const isSameTab = this.id === this.basis[0] && !!this.wanted;

			this.wanted = wanted;
			this.question.drop();
			this.follower.start();
			if (!isSameTab)
				this.follower.flush();
		}
		for (const made of byId('tabs').children)
			made.setAttribute('aria-selected', String(made.id === `tab-${this.id}`));
		field('kind').value = this.kind;
		byId('kind').hidden = !!tab.table || tab.route === 'summary';
		byId('search').hidden = tab.shows !== 'flame';
		if (field('search').value !== address.place.search)
			field('search').value = address.place.search;

		this.showBody(this.question.answer);
		this.flame?.update();
		byId('scope').textContent = [
			this.describeScope(), this.question.answer && this.flame?.status
		].filter(part => part).join(' ');
		this.showCommand(params);
	}

	/** @param {Params | null} params */
	showCommand(params) {
		const { tab } = this, { sort } = address.place;
		const sorts = tab.shows === 'table' && tab.route !== 'comparison' &&
			      /^\w+:(asc|desc)$/.test(sort);
		const command = params ? commandFor(tab.command(this.kind) +
							    (sorts ? ` --sort ${sort}` : ''),
						    params) :
								     '';

		if (command !== byId('pane-command').querySelector('code')?.textContent)
			byId('pane-command').replaceChildren(command && commandLine(command));
	}

	/** Returns whether there was a zoom or a search to undo. */
	reset() {
		const { frame, search } = address.place;

		if (this.tab.shows !== 'flame' || (!frame && !search))
			return false;
		address.go({ frame: '', search: '' });
		return true;
	}
}

const pane = new Pane();
