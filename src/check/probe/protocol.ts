// What the checker and its probe inside the host say to each other, one JSON value a line.

export const PROBE_ROW = 'dsh-lockstep-probe'
export const PROBE_TOOL = 'lockstep_probe'
/** What the user says to start our turn. */
export const PROMPT = 'Call each tool once.'
/** The one tool that the model sees under Code Mode. */
export const CODE_TOOL = 'run_code'

export interface ProbeConfig {
  port: number
}

export interface Row {
  id: string
  /** The module that it loads. */
  name: string
}

export interface RowState extends Row {
  state: 'active' | 'disabled' | 'loading' | 'pending' | 'failed'
  /** The error, or the services that it waits for. */
  detail?: string
  mcpServer?: string
}

export interface TreeState {
  rows: RowState[]
  /** The child fibers that failed, each under the row that started it. */
  children: (Row & { error: string })[]
  /** The rows with a child that is still loading. */
  starting: Row[]
  /** Errors of event listeners that the host caught and only logged. */
  swallowed: string[]
}

export interface ToolRendering {
  name: string
  /** False for a tool that only the agent has, which may be one of the host's. */
  isGlobal: boolean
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
  error?: string
  /** The error came from a model provider: no key, no login, no network. */
  isProviderError?: boolean
  calls: ObservedCall[]
}

export interface ProbeCalls {
  /** Answers once every row has had its chance to load. */
  settled(): Promise<TreeState>
  tree(): Promise<TreeState>
  /** Answers with the session's id. */
  startAgent(): Promise<string>
  /** Puts the session where the page lists it. */
  listSession(): Promise<void>
  renderTools(): Promise<ToolRendering[]>
  runTurn(): Promise<TurnEnd>
  saveCompileCache(): Promise<void>
}

export type ProbeRequest = { id: number; call: keyof ProbeCalls }
export type ProbeReply = { id: number; value?: unknown; error?: string }
