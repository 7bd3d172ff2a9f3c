package sleet.bench;

/** Why a record goes to the rejects topic. Carries no stack trace, so that throwing it is cheap. */
final class Rejection extends Exception {
    final String reason;

    Rejection(String reason, String detail) {
        super(detail, null, false, false);
        this.reason = reason;
    }
}
