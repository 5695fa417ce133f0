// What the checker and its probe inside the host say to each other, one JSON value a line.
import type { LiveApi } from '../../changes/snapshot.ts'

/** The environment variable that holds the probe's ProbeConfig. */
export const PROBE_VARIABLE = 'DSH_LOCKSTEP_PROBE'
export const PROBE_TOOL = 'lockstep_probe'
/** What the user says to start our turn. */
export const PROMPT = 'Call each tool once.'
/** The one tool that the model sees under Code Mode. */
export const CODE_TOOL = 'run_code'

export interface ProbeConfig {
  /** The host's entry script, from which its packages are found. */
  bin: string
  /** Code is the plugin's when its path holds `folder`, and none of `except`. Both are given as path and as URL. */
  own: { folder: string[]; except: string[] }
  /** The rows that the plugin inserts. */
  ownRows: Partial<Row>[]
  /** Where the host has a loopback of its own: the Unix sockets that lead to the model, and from the page. */
  relays?: Record<'model' | 'page', { path: string; port: number }>
  /** Only for a bare host: note what its API looks like. */
  describes?: boolean
}

export interface Row {
  id: string
  /** The module that it loads. */
  name: string
}

export interface Thrown {
  message: string
  stack?: string
}

export interface RowState extends Row {
  state: 'active' | 'disabled' | 'loading' | 'pending' | 'failed'
  /** Its error, or the services that it waits for. */
  error?: Thrown
  mcpServer?: string
}

export interface TreeState {
  rows: RowState[]
  /** The child fibers that failed, each under the row that started it. */
  children: (Row & { error: Thrown })[]
  /** The rows with a child that is still loading. */
  starting: Row[]
  /** The services that the plugin's children have started with, and those that they still wait for. */
  injected: Record<'started' | 'waiting', (Row & { services: string[] })[]>
}

export interface PresetState {
  id: string
  isOwn: boolean
  /** Why it cannot be mounted. */
  broken?: string
}

export interface ToolRendering {
  name: string
  isOwn: boolean
  outcome: 'blocks' | 'not-blocks' | 'repaired' | 'unknown'
  detail?: string
}

export interface ObservedCall {
  tool: string
  isError: boolean
  text: string
  /** A policy turned the call down on purpose, before it ran. */
  wasRefused: boolean
}

export interface TurnEnd {
  error?: Thrown
  /** The error came from a model provider: no key, no login, no network. */
  isProviderError?: boolean
  calls: ObservedCall[]
}

/** Something of the plugin's that can work or fail, such as `tool:greet`. It is the same on every host. */
export type Feature = `${FeatureKind}:${string}`
export type FeatureKind =
  | 'tool'
  | 'command'
  | 'route'
  | 'RPC endpoint'
  | 'model adapter'
  | 'preset'
  | 'timer'
  | 'listener'
  | 'child'
  | 'slot'
  | 'component'
  | 'control'
  | 'request'
  | 'menu'
  | 'page'
  | 'host'

/** The plugin read a member that an object of the host's does not have. */
export interface Absence {
  /** A service, a class or a module. */
  owner: string
  member: string
  /** The plugin's line of the stack. */
  frame: string
}

export interface Failure {
  feature: Feature
  error: Thrown
  /** It followed from input that we made up. */
  isInvented: boolean
  /** The plugin caught it, and answered with an error. */
  isHandled?: boolean
  /** Nothing caught it, so it would have ended the host or taken a component off the page. */
  isFatal?: boolean
  /** What was read in the same call, just before. */
  absences: Absence[]
}

/** What the probe tells as it happens, since the host may not live to be asked. */
export type Note =
  | { type: 'offered' | 'started' | 'worked'; feature: Feature }
  | ({ type: 'absence' } & Absence)
  | ({ type: 'failure' } & Failure)
  /** The plugin tried to reach something other than the host. */
  | { type: 'offline' }
  | { type: 'exit'; stack: string }

export interface ProbeCalls {
  /** Answers once every row has had its chance to load. */
  settled(): Promise<TreeState>
  tree(): Promise<TreeState>
  presets(): Promise<PresetState[]>
  /** Starts an agent in the preset that has the most of these tools. `elsewhere` are those that only another has. */
  startAgent(tools: string[], isCodeMode: boolean): Promise<{ sessionId: string; elsewhere: string[] }>
  /** Puts the session where the page lists it. */
  listSession(): Promise<void>
  renderTools(): Promise<ToolRendering[]>
  runTurn(): Promise<TurnEnd>
  /** Waits for the plugin's timers that are due within three seconds. */
  awaitTimers(): Promise<void>
  /** From here on, whatever the plugin is asked to do is our invention. */
  startInventing(): Promise<void>
  /** Takes a turn in a second session, and in each of the plugin's presets. Answers with those that failed. */
  usePresets(): Promise<{ id: string; error: Thrown }[]>
  /** Calls each of the plugin's features but these. `url` is that of the ready line. */
  useFeatures(except: Feature[], url: string | undefined): Promise<void>
  /** Writes the second session, reads it again and resumes it. */
  reopenSession(): Promise<void>
  describe(): Promise<LiveApi>
  /** For how long the host has had nothing to do, in all. */
  idleMs(): Promise<number>
  saveCompileCache(): Promise<void>
}

export type ProbeRequest = { id: number; call: keyof ProbeCalls; args: unknown[] }
export type ProbeReply = { id: number; value?: unknown; error?: Thrown } | { note: Note }

export function isSameRow(expected: Partial<Row>, row: Row): boolean {
  if (expected.id !== undefined) return row.id === expected.id
  const { name = '' } = expected
  // Later hosts turn a path beside the patch into a URL.
  return row.name === name || (name.startsWith('.') && row.name.endsWith(name.replace(/^[./]+/, '/')))
}
