import { actionRoutes } from './actions.ts'
import { appRoutes } from './apps.ts'
import { gitRoutes } from './git.ts'
import { issueRoutes } from './issues.ts'

/** After adding one, run schema/extract.ts. */
export const ROUTES = { ...appRoutes, ...gitRoutes, ...issueRoutes, ...actionRoutes }

const MATCHERS = Object.keys(ROUTES).map((route) => {
  const group = (_: string, name: string) => `(?<${name}>${name === 'ref' ? '.+' : '[^/]+'})`
  return { route, pattern: new RegExp(`^${route.replace(/\{(\w+)\}/g, group)}$`) }
})

export function matchRoute(method: string, path: string) {
  for (const { route, pattern } of MATCHERS) {
    const match = pattern.exec(`${method} ${path}`)
    const params = match && Object.entries(match.groups ?? {}).map(([name, value]) => [name, decodeURIComponent(value)])
    if (params) return { route, params: Object.fromEntries(params) as Record<string, string> }
  }
  return undefined
}
