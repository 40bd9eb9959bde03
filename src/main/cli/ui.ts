import type { Command } from 'commander'
import { openInBrowser } from '../system/browser.ts'
import { dataFolder } from '../system/home.ts'
import type { Installation } from '../system/installation.ts'
import { examples, wholeNumber } from './options.ts'
import { print, tell } from './output.ts'
import { signalled } from './signalled.ts'
import { withStateFlags } from './state-flags.ts'

interface Options {
  port: number
  open: boolean
  demo?: boolean
}

async function serve(options: Options, installation: Installation): Promise<void> {
  const [{ Service }, { startWebHost }, { keepLog }] = await Promise.all([
    import('../service/service.ts'),
    import('../web/web-host.ts'),
    import('../system/log-file.ts'),
  ])
  keepLog(dataFolder())
  const service = new Service(dataFolder(), installation)
  service.listen((message) => {
    if (message.event === 'notices') for (const notice of message.data) tell(notice.message)
  })
  const host = await startWebHost(service, installation.renderer, options.port)
  const stopped = signalled()
  await print([host.url])
  tell('serving the app at that address. Press Ctrl+C to stop; wrapped servers go on being recorded.')
  if (options.open)
    void openInBrowser(new URL(host.url)).then(
      (isOpen) => isOpen || tell('no browser could be started. Open the address above yourself.'),
    )
  if (options.demo) await Promise.race([service.startDemo(), stopped])
  await stopped
  host.close()
  await service.close()
}

export function addUi(program: Command, installation: Installation): void {
  withStateFlags(program.command('ui'))
    .description('serve the app to a browser, and print its address')
    .option('--port <port>', 'the port on 127.0.0.1; 0 takes a free one', wholeNumber(65_535), 0)
    .option('--no-open', 'do not open a browser')
    .option('--demo', 'run a small client and servers, to have something to see')
    .addHelpText('after', examples('sluice ui --demo', 'sluice ui --port 7410 --no-open'))
    .action((options: Options) => serve(options, installation))
}
