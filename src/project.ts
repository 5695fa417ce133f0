import manifest from '../package.json' with { type: 'json' }

export const VERSION: string = manifest.version
export const HOMEPAGE: string = manifest.repository.url.replace(/^git\+|\.git$/g, '')
/** `owner/name`, as a workflow's `uses` spells it. */
export const SLUG: string = new URL(HOMEPAGE).pathname.slice(1)
