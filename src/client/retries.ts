// Temporal's client retries a call from a timer, which closing the connection does not stop. It then throws where nothing
// can catch it, and ends the program.
import { InterceptingCall, type Interceptor, Metadata, status } from '@grpc/grpc-js';
import { defaultGrpcRetryOptions, makeGrpcRetryInterceptor } from '@temporalio/client';

const sent = new WeakSet<object>();

const nothing = (): void => undefined;

const failAfterClose: Interceptor = (options, nextCall) => {
  const isRetry = sent.has(options);
  sent.add(options);
  try {
    return new InterceptingCall(nextCall(options));
  } catch (error) {
    if (!isRetry) throw error;
    return new InterceptingCall({
      start: (_metadata, listener) =>
        listener?.onReceiveStatus?.({ code: status.CANCELLED, details: String(error), metadata: new Metadata() }),
      cancelWithStatus: nothing,
      sendMessageWithContext: nothing,
      sendMessage: nothing,
      startRead: nothing,
      halfClose: nothing,
      getPeer: () => '',
      getAuthContext: () => null,
    });
  }
};

/** Temporal's own retries, but that one which comes after a close fails its call. */
export function retryInterceptors(): Interceptor[] {
  return [makeGrpcRetryInterceptor(defaultGrpcRetryOptions()), failAfterClose];
}
