export async function run(): Promise<number> {
  throw new Error('gate is not built yet')
}
