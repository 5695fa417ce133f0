// The addresses of the public routes.

export interface Site {
  /** For links within a page. It keeps the prefix under which a proxy serves us. */
  href(path: string): string
  /** For what leaves the page: feeds, digests and the badge line. */
  url(path: string): string
}

export function siteAt(publicUrl: string): Site {
  const { origin, pathname } = new URL(publicUrl)
  const prefix = pathname.replace(/\/$/, '')
  return { href: (path) => prefix + path, url: (path) => origin + prefix + path }
}

export function releasePath(dsh: string): string {
  return `/releases/${encodeURIComponent(dsh)}`
}

export function statusPath(repository: string): string {
  return `/status/${repository}`
}

/** The id of the part of a repository's page that speaks of one plugin on one host. */
export function anchorOf({ plugin, dsh }: { plugin: string; dsh: string }): string {
  return `${plugin}-on-${dsh}`.replace(/[^\w.@/-]/g, (character) => `~${character.charCodeAt(0).toString(36)}`)
}

export function outcomePath(repository: string, outcome: { plugin: string; dsh: string }): string {
  return `${statusPath(repository)}#${anchorOf(outcome)}`
}
