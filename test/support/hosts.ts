/** The two real hosts. The old one has no version gate. */
export const OLD_HOST = '0.1.0-rc.8'
export const NEW_HOST = '0.2.1-rc.2'
export const REAL_HOSTS = [OLD_HOST, NEW_HOST]
