/** A tag that points at a half-published release keeps its old head. */
export function nextChannels(
  before: Channels,
  tags: Record<string, string>,
  isWhole: (host: string) => boolean,
): Channels {
  const heads = Object.entries(tags).map(([tag, host]) => [
    tag,
    isWhole(host) ? host : Object.hasOwn(before, tag) && before[tag],
  ])
  return Object.fromEntries(heads.filter(([, host]) => host))
}

/** Dist-tag to the host that it points at, for hosts that are wholly installable. */
export type Channels = Record<string, string>
