import { expect, test } from 'vitest'
import { hearsOf, parseRecipients } from '../../src/notify/recipients.ts'

const parse = (text: string) => parseRecipients(text, 'NOTIFY')

test('the service is known from the address, however the list was saved', () => {
  const lines = [
    '# The team',
    'https://hooks.slack.com/services/T/B/x  # releases',
    'https://discord.com/api/webhooks/1/x',
    'https://open.feishu.cn/open-apis/bot/v2/hook/x\tsecret=a=',
    'https://open.larksuite.com/open-apis/bot/v2/hook/x',
    'https://oapi.dingtalk.com/robot/send?access_token=x https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=x',
    'https://hooks.slack.com.example.test/ secret=b#c',
  ]
  const recipients = parse(lines.join('\n'))
  expect(recipients.map(({ service }) => service).join(' ')).toBe('slack discord feishu feishu dingtalk wecom webhook')
  expect(recipients.flatMap(({ secret }) => secret ?? [])).toEqual(['a=', 'b#c'])
  expect(parse(`\ufeff${lines.join('\r\n\r\n')}\r\n`)).toEqual(recipients)
  expect(parse(' \n')).toEqual([])
})

test.each([
  ['hunter2', 'recipient 1: it must start with an https:// address'],
  ['https://a.test/hunter2', 'needs secret='],
  ['https://me:hunter2@a.test secret=x', 'cannot hold a user name or password'],
  ['https://a.test secret=x https://b.test hunter2', 'recipient 2: only secret='],
  ['https://a.test service=hunter2', 'must be one of slack'],
  ['https://a.test service=wecom secret=hunter2', 'wecom has no signing'],
  ['https://a.test secret=hunter2 repositories=acme', 'owner/name or owner/*'],
  ['https://a.test secret=hunter2 secret=x', 'given twice'],
  ['https://a.test/hunter2 secret=x https://a.test/hunter2 secret=y', 'listed twice'],
])('"%s" is refused without being repeated', (text, cause) => {
  expect(() => parse(text)).toThrow(cause)
  expect(() => parse(text)).toThrow(/^NOTIFY(?!.*hunter2)/)
})

test('a private repository is heard of only through a filter that names it', () => {
  const [everything, filtered] = parse('https://a.test secret=x https://b.test secret=x repositories=Acme/*,solo/one')
  const heard = (recipient: typeof filtered, isPrivate: boolean) =>
    ['acme/A', 'acme-labs/a', 'solo/one', 'solo/two'].filter((repository) =>
      hearsOf(recipient, { repository, private: isPrivate }),
    )
  expect(heard(everything, false)).toHaveLength(4)
  expect(heard(everything, true)).toEqual([])
  expect(heard(filtered, true)).toEqual(['acme/A', 'solo/one'])
})
