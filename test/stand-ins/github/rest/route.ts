import type { App, Need, Tokens } from '../auth.ts'
import type { Actor, Repo, World } from '../model.ts'

export interface Call {
  world: World
  app: App
  tokens: Tokens
  by: Actor
  /** On routes below /repos. */
  repo: Repo
  /** From the path and the query. */
  params: Record<string, string>
  body: any
  /** The asked-for page of a list. Sets the link to the next. */
  page<Item>(items: Item[]): Item[]
}

/** By `METHOD path`, spelt as in GitHub's schema. `jwt` needs the App's own token, and `anyone` none. */
export type Routes = Record<string, [Need | 'jwt' | 'anyone', (call: Call) => unknown]>
