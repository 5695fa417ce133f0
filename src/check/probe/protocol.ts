// What the checker and its probe inside the host say to each other, one JSON value a line.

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
  /** Errors of event listeners that the host caught and only logged. */
  swallowed: string[]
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
  /** For how long the host has had nothing to do, in all. */
  idleMs(): Promise<number>
  saveCompileCache(): Promise<void>
}

export type ProbeRequest = { id: number; call: keyof ProbeCalls; args: unknown[] }
export type ProbeReply = { id: number; value?: unknown; error?: Thrown }

export function isSameRow(expected: Partial<Row>, row: Row): boolean {
  if (expected.id !== undefined) return row.id === expected.id
  const { name = '' } = expected
  // Later hosts turn a path beside the patch into a URL.
  return row.name === name || (name.startsWith('.') && row.name.endsWith(name.replace(/^[./]+/, '/')))
}
