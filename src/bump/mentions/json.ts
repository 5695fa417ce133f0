import gt from 'semver/functions/gt.js'
import { isRange, namesHostRelease } from '../../plugin/gate.ts'
import { exactVersion, versionsNamedBy } from '../../registry/versions.ts'
import { isRecord } from '../../system/values.ts'
import type { FilePatch } from '../edit/changes.ts'
import { editJson, parseJson } from '../edit/json.ts'
import type { KeyPath } from '../model.ts'
import { listEdit, listedHosts } from '../project/store-fields.ts'
import { bumpRange } from '../ranges.ts'
import { type News, type Updated, WHY } from './news.ts'

const MAX_DEPTH = 20
const HOST_KEY = /dsh|harness|host/i
const RANGE_KEY = /range|engines|peer/i
const PAST_KEY = /^(min|since|from|oldest|history|changelog)|minimum/i

/** A compatibility.json has no schema, so a value counts when its key or its version says that it is the host's. */
export function updateJson(source: string, file: string, news: News): Updated | undefined {
  const content = parseJson(source)
  if (content === undefined) return undefined
  const patches = patchesIn(content, [], file, news)
  return {
    text:
      patches.length > 0
        ? editJson(
            source,
            file,
            patches.map(({ patch }) => patch),
          )
        : source,
    edits: patches.map(({ edit }) => edit),
  }
}

function patchesIn(value: unknown, path: KeyPath, file: string, news: News): FilePatch[] {
  if (path.length > MAX_DEPTH || PAST_KEY.test(String(path.at(-1)))) return []
  const key = path.join('.')
  const isHosts = (version: string): boolean =>
    HOST_KEY.test(key) && !/plugin(?!api)/i.test(key)
      ? news.named.includes(version) || namesHostRelease(version)
      : news.named.includes(version) && namesHostRelease(version) && !news.ownVersions.has(version)

  if (typeof value === 'string') {
    const isAboutHost =
      isRange(value) && (versionsNamedBy(value).some(isHosts) || (HOST_KEY.test(key) && news.ranges.has(value)))
    const to = isAboutHost ? updatedValue(value, key, news) : value
    const edit = { file, key, from: value, to, why: WHY }
    return to === value ? [] : [{ edit, patch: { path, value: to } }]
  }
  const listed = listedHosts(value)
  if (listed.some(({ version }) => isHosts(version))) {
    const isDropped = (version: string): boolean =>
      news.strategy === 'replace' && news.hosts.every((host) => gt(host, version))
    // Entries that hold more than a verdict record a test that we did not run.
    return listed.some(({ mark }) => typeof mark === 'object')
      ? []
      : [listEdit({ file, path }, listed, news.hosts, isDropped) ?? []].flat()
  }
  const children: [string | number, unknown][] = Array.isArray(value)
    ? [...value.entries()]
    : isRecord(value)
      ? Object.entries(value)
      : []
  return children.flatMap(([name, child]) => patchesIn(child, [...path, name], file, news))
}

function updatedValue(value: string, key: string, { hosts, named, strategy, broken }: News): string {
  const version = exactVersion(value)
  if (!version || RANGE_KEY.test(key)) return bumpRange(value, hosts, strategy, broken)
  const host = hosts.at(-1) as string
  return gt(host, version) && !gt(named.at(-1) ?? version, version) ? value.replace(version, host) : value
}
