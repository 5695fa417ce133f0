export async function run(): Promise<number> {
  throw new Error('preflight is not built yet')
}
