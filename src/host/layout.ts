// Lays a release out as npm would: each package as high in node_modules as it can go.
import gt from 'semver/functions/gt.js'
import satisfies from 'semver/functions/satisfies.js'
import type { Graph, GraphNode } from '../registry/graph.ts'
import type { PublishedManifest } from '../registry/registry.ts'
import { HOST_PACKAGE, HOST_SCOPE } from '../registry/versions.ts'

/** Folder, such as `node_modules/a/node_modules/b`, to the package in it. A parent comes before its children. */
export type Layout = Map<string, PublishedManifest>

interface Placed {
  node: GraphNode
  /** Its own folder, then those whose node_modules it can see, nearest first. */
  scopes: string[]
}

export function layOut(root: GraphNode, { nodes }: Graph): Layout {
  // The host's own packages must exist once. The highest that any of them was released with suits them all.
  const own = new Map<string, GraphNode>()
  for (const node of nodes) {
    const { name, version } = node.manifest
    if (name.startsWith(HOST_SCOPE) && gt(version, own.get(name)?.manifest.version ?? '0.0.0-0')) own.set(name, node)
  }
  const layout: Layout = new Map()
  const queue: Placed[] = []
  function place(alias: string, node: GraphNode, scopes: string[]): void {
    const folder = `${scopes[0]}node_modules/${alias}`
    layout.set(folder, node.manifest)
    queue.push({ node, scopes: [`${folder}/`, ...scopes] })
  }

  place(HOST_PACKAGE, root, [''])
  for (const { node, scopes } of queue) {
    for (const { alias, name, range, node: chosen } of node.edges) {
      const suits = (manifest: PublishedManifest): boolean =>
        manifest === chosen.manifest || (manifest.name === name && satisfies(manifest.version, range))
      const visible = scopes.map((scope) => layout.get(`${scope}node_modules/${alias}`)).find(Boolean)
      if (visible && suits(visible)) continue
      const shared = own.get(name)
      place(alias, shared && suits(shared.manifest) ? shared : chosen, visible ? scopes : [''])
    }
  }
  return layout
}
