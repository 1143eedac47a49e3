/*
 * The JSON that user/export/html/ and user/helpers/view/ write. It holds no code, and is only for the
 * type checker. Times are nanoseconds since the capture began.
 */

/**
 * A name is a place in names. A stack is the place in frames of its innermost frame, and a frame is
 * [caller, name, flags, file's name, line]. 0 is none.
 * @typedef {{names: string[], frames: number[][], overflowed: boolean}} Tables
 *
 * @typedef {object} Capture
 * @property {string} title
 * @property {string} file quoted for a shell, as are the next two
 * @property {string} before the capture to compare with, or empty
 * @property {string} filter the options with which a page was exported, each after a blank
 * @property {number} from
 * @property {number} to
 * @property {number} duration of the whole capture
 * @property {boolean} native
 * @property {boolean} hasStacks
 * @property {boolean} hasSockets
 * @property {boolean} truncated
 * @property {string[]} states
 * @property {string[]} kinds of time, that a profile can show
 * @property {string[]} errors by errno
 *
 * What an exported page has in place of a server.
 * @typedef {object} PageData
 * @property {Record<string, object>} answers by the address that would ask for each
 * @property {RollData} roll
 * @property {StripData[]} cpus
 * @property {StripData[]} threads
 * @property {number} threadCount with those that have no row
 * @property {number} cpuGrain shorter spans were merged
 * @property {number} threadGrain
 * @property {boolean} droppedSamples
 *
 * @typedef {Tables & {capture: Capture, page?: PageData}} DocumentData
 */

/**
 * One that has failed has only its notes.
 * @typedef {{notes: string[], failed?: boolean, tables: Tables}} Answer
 * @typedef {Record<string, string | number>} Params
 *
 * @typedef {object} Thread
 * @property {number} task
 * @property {number} pid
 * @property {number} tid
 * @property {number} process the task of its first thread
 * @property {string} comm
 * @property {string} name as in "cc1 lvm.c"
 * @property {number} command a name; only the leader of a process has one
 * @property {number} parent
 * @property {number} parentName
 * @property {number} start
 * @property {number} end
 * @property {boolean} born was seen to be
 * @property {boolean} dead
 * @property {number} onCpu
 * @property {string} [samples] digits: the time since the last, and the stack
 * @property {{until: number, comm: string}[]} [formers] its programs before the last
 *
 * The index is read in parts. A page has neither figure.
 * @typedef {{threads: Thread[], cpus: number[], losses: number[][], hasLoss: boolean,
 *           read?: number, parts?: number}} RollData
 *
 * @typedef {{id: number, start: number, pieces: string}} StripData
 *
 * @typedef {object} TimelineData
 * @property {StripData[]} cpus
 * @property {StripData[]} threads
 * @property {number} grain
 * @property {boolean} replayed or else it is from the index, where a span may be a little off
 * @property {boolean} [coarse] a replay would show more
 * @property {number[][]} [unread]
 *
 * @typedef {{piece: Piece, callStart?: number, callEnd?: number}} SpanData
 *
 * @typedef {{ns: number, task: number, text: string, stack: number, waiterStack: number,
 *           hot: string[]}} Cause
 *
 * That of a goroutine has only its text.
 * @typedef {{task: number, critical: boolean, total: number, sentence: string, weight: string,
 *           advice: string, causes: Cause[], causeCount: number, path: StripData, text?: string}}
 *          WhyData
 *
 * @typedef {{times: number[], busiest: number}} TimesData
 *
 * @typedef {{key: string, title: string, type: string, sparse: boolean}} Column
 * @typedef {string | number | null} Cell
 * @typedef {{columns: Column[], rows: Cell[][], more: boolean}} TableData
 *
 * A node is [parent, name, flags, time, time before, time off CPU]. The first is the root, and a
 * parent comes before its children. Those under least are left out.
 * @typedef {{nodes: number[][], least: number, table: TableData}} ProfileData
 */
