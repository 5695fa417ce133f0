export async function run(): Promise<number> {
  throw new Error('bump is not built yet')
}
