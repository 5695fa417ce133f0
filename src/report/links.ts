// Addresses of files on GitHub. Paths come from a report, so none may lead out of its repository.
const HOST_REPOSITORY = 'https://github.com/deepseek-ai/deepseek-harness'

export function fileUrl(repositoryUrl: string, ref: string, file: string, line?: number): string | undefined {
  const segments = [ref, ...file.split('/')].map((segment) => segment.toWellFormed())
  if (segments.some((segment) => /^\.{0,2}$/.test(segment))) return undefined
  // A bracket would end a link in Markdown.
  const path = segments.map(encodeURIComponent).join('/').replaceAll('(', '%28').replaceAll(')', '%29')
  return `${repositoryUrl}/blob/${path}${line ? `#L${line}` : ''}`
}

/** An upgrade guide, as this release of the host ships it. */
export function guideUrl(dsh: string, guide: string | undefined): string | undefined {
  return guide ? fileUrl(HOST_REPOSITORY, `dsh-v${dsh}`, guide) : undefined
}
