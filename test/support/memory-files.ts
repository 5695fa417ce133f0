import { type Files, isWithin } from '../../src/plugin/files.ts'

export function memoryFiles(contents: Record<string, string>): Files {
  const texts = new Map(Object.entries(contents))
  return {
    list: async (folder) => [...texts.keys()].filter((path) => isWithin(folder, path)),
    read: async (path) => texts.get(path),
  }
}
