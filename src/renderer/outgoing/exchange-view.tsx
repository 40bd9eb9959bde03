// One outgoing call, the same in Traffic and in a mock.
import type { Exchange } from '../../shared/outgoing/exchange.ts'
import { Banner } from '../components/banner.tsx'
import { LongText } from '../components/gradual.tsx'
import '../traffic/preview/preview.css'
import { HttpAnswered, HttpAsked, HttpOutcome } from './http-parts.tsx'
import './outgoing.css'
import { RedisAnswered, RedisAsked } from './redis-parts.tsx'
import { SqlAnswered, SqlAsked } from './sql-parts.tsx'
import { PROTOCOL_NAMES } from './wording.ts'

function partsOf(exchange: Exchange) {
  switch (exchange.protocol) {
    case 'http':
    case 'grpc':
      return {
        asked: <HttpAsked request={exchange.request} />,
        outcome: exchange.response && <HttpOutcome response={exchange.response} />,
        answered: exchange.response && <HttpAnswered response={exchange.response} />,
      }
    case 'postgres':
    case 'mysql':
      return {
        asked: <SqlAsked exchange={exchange} />,
        answered: exchange.response && <SqlAnswered response={exchange.response} />,
      }
    case 'redis':
      return {
        asked: <RedisAsked request={exchange.request} />,
        answered: exchange.response && (
          <RedisAnswered request={exchange.request} response={exchange.response} />
        ),
      }
  }
}

export function ExchangeView({ exchange, isOpen = false }: { exchange: Exchange; isOpen?: boolean }) {
  const { protocol, target, failure } = exchange
  const { asked, outcome, answered } = partsOf(exchange)
  return (
    <div className="scroller padded" role="group" aria-label="Request and response" tabIndex={0}>
      <div className="preview-round outgoing-exchange">
        <section className="blocks" aria-label="Request">
          <h3 className="caption clipped">
            Request{' '}
            <span className="faint">
              · {PROTOCOL_NAMES[protocol]} to {target.slice(0, 300)}
            </span>
          </h3>
          {asked}
        </section>
        <section className="blocks" aria-label="Response">
          <h3 className="caption clipped">
            Response {outcome && <span className="faint">·</span>} {outcome}
          </h3>
          {failure !== undefined && (
            <Banner tone="error">
              <strong>{answered ? 'The response broke off' : 'No response came'}</strong>
              <p className="as-written">
                <LongText text={failure} />
              </p>
            </Banner>
          )}
          {answered}
          {!answered && failure === undefined && (
            <p className="soft">
              {isOpen ? 'It appears here once it has ended.' : 'The recording ended before the response did.'}
            </p>
          )}
        </section>
      </div>
    </div>
  )
}
