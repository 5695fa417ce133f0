import type { ToolCall } from '../plugin/settings.ts'
import type { Browser } from './browser/chrome.ts'
import type { Packed } from './pack/pack.ts'
import type { Runtime } from './sandbox.ts'

/** Everything that decides one attempt. */
export interface Trial {
  runtime: Runtime
  /** Absent in a control. */
  plugin?: Packed
  companions: Packed[]
  profile: string
  /** An absolute path. */
  patch?: string
  env: Record<string, string>
  calls: ToolCall[]
  /** Absent when the settings turn the browser off. */
  browser?: () => Promise<Browser>
  /** `name@version` of each package to let through the host's gate. */
  exempt: string[]
  /** Run the dependencies' install scripts, as a user who allowed them would. */
  allowsScripts?: boolean
  /** Leave the booted host alone for a while, so that a crash is not put down to a later stage, and late tools arrive. */
  isPatient?: boolean
  /** No other attempt runs meanwhile, since the plugin listens on a fixed port. */
  runsAlone?: boolean
  /** Only boot and take the turn, with the tools behind `run_code`. */
  isCodeMode?: boolean
}
